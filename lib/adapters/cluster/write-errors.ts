import * as z from "zod";
import { unlessFailing } from "../../base/failure.ts";
import { Refused } from "../../service/ports/cluster-writer.ts";
import { type HttpReply, unavailableAt } from "../http/client.ts";
import { expectSuccess, readReply } from "../http/reply.ts";
import { SECRET_AUTH_ADVICE } from "./connection.ts";

const statusShape = z.lazy(() =>
  z.object({
    message: z.string().nullish(),
    reason: z.string().nullish(),
    details: z.object({ causes: z.array(z.object({ field: z.string().nullish() })).nullish() }).nullish(),
  }),
);

/** How server-side apply reports an unknown field, a wrong type or a repeated list key: with HTTP 500. */
const SCHEMA_MISMATCH = /^failed to create typed patch object/;
const FAILED_WEBHOOK = /failed calling webhook "([\w.-]+)"/;

/**
 * Returns a 2xx reply, and throws otherwise. Only a `Refused` error carries the server's message, which may
 * quote the object.
 */
export function expectAccepted(reply: HttpReply): HttpReply {
  const { url, status } = reply;
  if (status < 400 || status === 401 || status === 429) return expectSuccess(reply, SECRET_AUTH_ADVICE);
  // A proxy in front of the API server answers with no Status.
  const { message, reason, details } = unlessFailing(() => readReply(reply, statusShape)) ?? {};
  const fields = [...new Set((details?.causes ?? []).flatMap(({ field }) => field || []))];
  const words = `${url.origin}${url.pathname}: ${message || `HTTP ${status}`}`;
  if (status < 500) throw new Refused(words, { status, reason: reason ?? "", fields });
  // A retry cannot help, so report the HTTP 500 as the 400 that creating the same object would get.
  if (SCHEMA_MISMATCH.test(message ?? ""))
    throw new Refused(words, { status: 400, reason: "BadRequest", fields });
  const webhook = FAILED_WEBHOOK.exec(message ?? "")?.[1];
  throw unavailableAt(
    url,
    `HTTP ${status}${webhook ? `: the cluster could not call webhook ${webhook}` : ""}`,
  );
}
