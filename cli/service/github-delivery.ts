import { createHmac } from "node:crypto";

/** The headers that GitHub would send a webhook's body with. */
export function deliveryHeaders(
  event: "ping" | "push",
  body: string,
  secret: string,
): Record<string, string> {
  return {
    "content-type": "application/json",
    "x-github-event": event,
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
}
