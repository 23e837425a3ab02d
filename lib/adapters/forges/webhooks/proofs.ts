import { createHash, createHmac } from "node:crypto";
import { sameSecret } from "../../../base/digest.ts";
import { type Delivery, payloadOf } from "./delivery.ts";

/** The sender's headers choose among the proofs, so each one must be impossible without the whole secret. */
export type Proof = (delivery: Delivery, secret: string, now: number) => boolean;

const MAX_CLOCK_DIFFERENCE_MILLISECONDS = 5 * 60_000;

const hmac = (key: string | Buffer, content: Buffer) => createHmac("sha256", key).update(content);

function headerEquals({ headers }: Delivery, name: string, expected: () => string): boolean {
  const value = headers[name];
  return value !== undefined && sameSecret(value, expected());
}

export function signedBody(header: string): Proof {
  return (delivery, secret) =>
    headerEquals(delivery, header, () => `sha256=${hmac(secret, delivery.body).digest("hex")}`);
}

/** In form mode, Gitea and Gogs sign the decoded field and not the body. */
export function signedPayload(header: string, prefix = ""): Proof {
  return (delivery, secret) =>
    headerEquals(delivery, header, () => prefix + hmac(secret, payloadOf(delivery)).digest("hex"));
}

export function secretIn(header: string): Proof {
  return (delivery, secret) => headerEquals(delivery, header, () => secret);
}

/** With any user name. */
export const basicPassword: Proof = ({ headers }, secret) => {
  const credentials = /^basic +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  const password = /:(.*)/s.exec(Buffer.from(credentials, "base64").toString())?.[1];
  return password !== undefined && sameSecret(password, secret);
};

/** The Standard Webhooks scheme, which GitLab uses for a hook that has a signing token. */
export const standardSignature: Proof = ({ headers, body }, secret, now) => {
  const { "webhook-id": id, "webhook-timestamp": seconds, "webhook-signature": signatures } = headers;
  const isRecent = Math.abs(Number(seconds) * 1000 - now) <= MAX_CLOCK_DIFFERENCE_MILLISECONDS;
  if (!id || !signatures || !isRecent) return false;
  const signature = hmac(signingKey(secret), Buffer.from(`${id}.${seconds}.`))
    .update(body)
    .digest("base64");
  return signatures.split(" ").some((candidate) => sameSecret(candidate, `v1,${signature}`));
};

/** GitLab takes only keys of 32 bytes, written as `whsec_` and base64. Any other secret gives one by its hash. */
function signingKey(secret: string): Buffer {
  const encoded = /^whsec_([A-Za-z\d+/]{43}=)$/.exec(secret)?.[1];
  return encoded ? Buffer.from(encoded, "base64") : createHash("sha256").update(secret).digest();
}
