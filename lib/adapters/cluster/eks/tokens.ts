export type EksAccess = {
  readonly clusterName: string;
  /** The role to sign in as. Without one, it is this process's own AWS identity. */
  readonly roleArn?: string;
};

/** `expiresAt` is in ms. */
export type EksToken = { readonly token: string; readonly expiresAt: number };

// Covers a slow request, and a clock that runs a little behind.
const MARGIN_MILLISECONDS = 60_000;

type CachedToken = { readonly minted: Promise<EksToken>; renewAt: number };

/** At module level, because cluster clients are created anew in each run. */
const cache = new Map<string, CachedToken>();

/** A bearer token for an EKS cluster, cached until shortly before it expires. Failures are not cached. */
export async function eksToken(access: EksAccess): Promise<string> {
  const key = JSON.stringify([access.clusterName, access.roleArn]);
  const known = cache.get(key);
  const current = known && Date.now() < known.renewAt ? known : startMinting(access);
  cache.set(key, current);
  return (await current.minted).token;
}

function startMinting(access: EksAccess): CachedToken {
  const entry: CachedToken = {
    // Loaded on demand, so that only a fleet with an EKS cluster pays for parsing the STS client.
    minted: import("./mint.ts").then(({ mintEksToken }) => mintEksToken(access)),
    renewAt: Number.POSITIVE_INFINITY,
  };
  entry.minted.then(
    ({ expiresAt }) => {
      entry.renewAt = expiresAt - MARGIN_MILLISECONDS;
    },
    () => {
      entry.renewAt = 0;
    },
  );
  return entry;
}
