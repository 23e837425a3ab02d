// An admission token is `dg1.<cluster id>.<random>`, or `dg1c.` if it fails closed. It names its cluster, so that
// both keys are known before anything is read, and its choice, since that matters when nothing can be read.

const TOKEN = /^dg1(c?)\.([\da-f]{32})\.[\w-]{43}$/;

export const TOKEN_RANDOM_BYTES = 32;

type TokenTerms = { readonly cluster: string; readonly failClosed: boolean };

export function formatToken({ cluster, failClosed }: TokenTerms, random: Uint8Array): string {
  return `dg1${failClosed ? "c" : ""}.${cluster}.${Buffer.from(random).toString("base64url")}`;
}

export function readToken(token: string): TokenTerms | undefined {
  const [, closed, cluster] = TOKEN.exec(token) ?? [];
  return cluster ? { cluster, failClosed: closed === "c" } : undefined;
}
