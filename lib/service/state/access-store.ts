import type { Applier } from "../../argo/application/guard-settings.ts";
import { invalidInput } from "../../base/failure.ts";

export type TokenGrant = {
  readonly clusterName: string;
  readonly createdAt: string;
  /** For listing. The token itself tells admission. */
  readonly failClosed?: boolean;
};

/** A cluster's tokens, and the appliers that were trusted through the API, each by its digest. */
export type Access = {
  readonly tokens: ReadonlyMap<string, TokenGrant>;
  readonly appliers: ReadonlyMap<string, Applier>;
};

export type AccessStore = {
  readAccess(cluster: string): Promise<Access>;
  addToken(cluster: string, tokenDigest: string, grant: TokenGrant): Promise<void>;
  removeTokens(cluster: string, tokenDigests: readonly string[]): Promise<void>;
  addAppliers(cluster: string, appliers: Access["appliers"]): Promise<void>;
  removeAppliers(cluster: string, applierDigests: readonly string[]): Promise<void>;
};

/** How users name a token or an applier. */
export const shortId = (digest: string) => digest.slice(0, 8);

/** The entries that `ids` name. One unknown id refuses them all, so that a typo cannot pass for a removal. */
export function entriesWithIds<T>(
  entries: Iterable<readonly [string, T]>,
  ids: readonly string[],
  what: string,
): (readonly [string, T])[] {
  const named = [...entries].filter(([digest]) => ids.includes(shortId(digest)));
  const unknown = ids.find((id) => !named.some(([digest]) => shortId(digest) === id));
  if (unknown === undefined) return named;
  // Anything else may be a token, pasted in place of its id.
  throw invalidInput(
    /^[\da-f]{8}$/.test(unknown)
      ? `this cluster has no ${what} with the id ${unknown}`
      : `an id is 8 hex digits, as the list of ${what}s shows it`,
  );
}
