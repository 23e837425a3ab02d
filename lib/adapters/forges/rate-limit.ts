import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../../service/ports/ports.ts";
import { type HttpReply, unavailableAt } from "../http/client.ts";

export const SYSTEM_CLOCK: Clock = { now: Date.now, sleep };

/** A waiting run blocks other runs. So a longer rate limit fails the set, which is retried later. */
const MAX_WAIT_MILLISECONDS = 10_000;
const MIN_WAIT_MILLISECONDS = 1000;
const MAX_RETRIES = 3;
/** The wait that GitHub recommends when a reply names no time. */
const UNSTATED_WAIT_MILLISECONDS = 60_000;

/** Repeats `ask` if the forge asks for a short wait. A long one is a Failure that says when it ends. */
export async function withinRateLimit(ask: () => Promise<HttpReply>, clock: Clock): Promise<HttpReply> {
  let waited = 0;
  for (let retries = 0; ; retries++) {
    const reply = await ask();
    const now = clock.now();
    const reset = resetTime(reply, now);
    if (reset === undefined) return reply;
    const wait = Math.max(reset - now, MIN_WAIT_MILLISECONDS);
    waited += wait;
    if (retries === MAX_RETRIES || waited > MAX_WAIT_MILLISECONDS) {
      const when = new Date(now + wait).toISOString().replace(/\.\d+/, "");
      const cause = reply.status === 503 ? "the server is away until" : "rate limited; the limit resets at";
      throw unavailableAt(reply.url, `HTTP ${reply.status}: ${cause} ${when}`);
    }
    await clock.sleep(wait);
  }
}

/** When to ask again, or undefined if the reply is not about a limit. GitHub uses 403 as well as 429. */
function resetTime({ status, headers, body }: HttpReply, now: number): number | undefined {
  if (![403, 429, 503].includes(status)) return undefined;
  const stated = retryAfter(headers["retry-after"] ?? "", now);
  if (stated !== undefined || status === 503) return stated;

  // GitHub's names start with x-, and GitLab's do not. Both count in seconds since the epoch.
  const header = (name: string) => String(headers[`x-ratelimit-${name}`] ?? headers[`ratelimit-${name}`]);
  const spent = header("remaining") === "0";
  if (spent && /^\d{1,10}$/.test(header("reset"))) return Number(header("reset")) * 1000;
  const limited = spent || status === 429 || /rate limit/i.test(body.toString("utf8", 0, 1024));
  return limited ? now + UNSTATED_WAIT_MILLISECONDS : undefined;
}

/** Retry-After holds seconds, or an HTTP date. */
function retryAfter(text: string, now: number): number | undefined {
  if (/^\d{1,9}$/.test(text)) return now + Number(text) * 1000;
  const date = text.endsWith("GMT") ? Date.parse(text) : Number.NaN;
  return Number.isNaN(date) ? undefined : date;
}
