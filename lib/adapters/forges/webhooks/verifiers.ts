import { createHash, createHmac } from "node:crypto";
import { sameSecret } from "../../../base/digest.ts";

export type Delivery = {
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Buffer;
};

const FORM_START = "payload=";

/** The JSON text: the body, or a form's `payload` field. */
export function payloadOf({ headers, body }: Delivery): Buffer {
  // Check the body too: the header is not signed, and curl labels JSON as a form by default.
  const isForm =
    headers["content-type"]?.toLowerCase().startsWith("application/x-www-form-urlencoded") &&
    body.toString("latin1", 0, FORM_START.length) === FORM_START;
  return isForm ? Buffer.from(new URLSearchParams(body.toString()).get("payload") ?? "") : body;
}

/** Authenticates a delivery. The sender's headers select the verifier, so every verifier must require the whole secret. */
export type Verifier = (delivery: Delivery, secret: string, now: number) => boolean;

const MAX_CLOCK_DIFFERENCE_MILLISECONDS = 5 * 60_000;

const hmac = (key: string | Buffer, content: Buffer) => createHmac("sha256", key).update(content);

function headerEquals({ headers }: Delivery, name: string, expected: () => string): boolean {
  const value = headers[name];
  return value !== undefined && sameSecret(value, expected());
}

export function signedBody(header: string): Verifier {
  return (delivery, secret) =>
    headerEquals(delivery, header, () => `sha256=${hmac(secret, delivery.body).digest("hex")}`);
}

/** In form mode, Gitea and Gogs sign the decoded field and not the body. */
export function signedPayload(header: string, prefix = ""): Verifier {
  return (delivery, secret) =>
    headerEquals(delivery, header, () => prefix + hmac(secret, payloadOf(delivery)).digest("hex"));
}

export function secretIn(header: string): Verifier {
  return (delivery, secret) => headerEquals(delivery, header, () => secret);
}

/** HTTP Basic authentication with the secret as the password, and any user name. */
export const basicPassword: Verifier = ({ headers }, secret) => {
  const credentials = /^basic +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  const password = /:(.*)/s.exec(Buffer.from(credentials, "base64").toString())?.[1];
  return password !== undefined && sameSecret(password, secret);
};

/** The Standard Webhooks scheme, which GitLab uses for a hook that has a signing token. */
export const standardSignature: Verifier = ({ headers, body }, secret, now) => {
  const { "webhook-id": id, "webhook-timestamp": seconds, "webhook-signature": signatures } = headers;
  const isRecent = Math.abs(Number(seconds) * 1000 - now) <= MAX_CLOCK_DIFFERENCE_MILLISECONDS;
  if (!id || !signatures || !isRecent) return false;
  const signature = hmac(signingKey(secret), Buffer.from(`${id}.${seconds}.`))
    .update(body)
    .digest("base64");
  return signatures.split(" ").some((candidate) => sameSecret(candidate, `v1,${signature}`));
};

/** GitLab accepts only 32-byte keys, written as `whsec_` and base64. Any other secret is hashed to make a key. */
function signingKey(secret: string): Buffer {
  const encoded = /^whsec_([A-Za-z\d+/]{43}=)$/.exec(secret)?.[1];
  return encoded ? Buffer.from(encoded, "base64") : createHash("sha256").update(secret).digest();
}
