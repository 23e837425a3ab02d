import type { ZodType } from "zod";
import { attempt, Failure } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import { type HttpReply, unavailableAt } from "./client.ts";

/** Throws unless the status is 2xx. `advice` says what another status means to this server. */
export function expectSuccess(reply: HttpReply, advice: Readonly<Record<number, string>>): HttpReply {
  const { url, status } = reply;
  if (status >= 200 && status < 300) return reply;
  throw unavailableAt(url, advice[status] ? `HTTP ${status}: ${advice[status]}` : `HTTP ${status}`);
}

/** Avoid schemas with free keys, such as `z.record`: errors name a field by its path, and a key could be secret. */
export function readReply<T>({ url, body }: HttpReply, shape: ZodType<T>): T {
  return readingFrom(url, () => validate(shape, readJson(body.toString(), "body")));
}

/** Reports an unreadable reply as `unavailable`: it is the server's fault, and a retry may succeed. */
export function readingFrom<T>(url: URL, read: () => T): T {
  const content = attempt(read);
  if (content instanceof Failure) throw unavailableAt(url, `unexpected reply: ${content.message}`);
  return content;
}
