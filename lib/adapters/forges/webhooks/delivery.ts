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
