// A ConfigMap or Secret may end its name with a hash of its content, so that an edit restarts the pods that read it.

import type { Manifest } from "./manifest.ts";

/** Kustomize's generators write ten characters of this alphabet. */
export const KUSTOMIZE_HASH = /^[2456789bcdfghkmt]{10}$/;
/** A chart writes a checksum, whole or cut short. */
export const CHECKSUM = /^[\da-f]{5,128}$/;

export type HashedName = { readonly base: string; readonly hash: string };

/** The parts of a ConfigMap's or Secret's name whose end has the shape of a hash. The shape alone proves nothing. */
export function hashedNameOf({ apiVersion, kind, metadata }: Manifest): HashedName | undefined {
  if (apiVersion !== "v1" || (kind !== "ConfigMap" && kind !== "Secret")) return undefined;
  const [, base, hash] = /^(.+)-([^-]+)$/.exec(metadata.name ?? "") ?? [];
  return base && hash && (KUSTOMIZE_HASH.test(hash) || CHECKSUM.test(hash)) ? { base, hash } : undefined;
}
