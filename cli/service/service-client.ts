import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpFailure, type HttpRequest, send as sendHttp } from "../../lib/adapters/http/client.ts";
import { type Json, parseJson, textAt } from "../../lib/base/json.ts";
import { hasEnded, type Run } from "../../lib/service/runs/runs.ts";

/** Without a `status`, the service was not reached. */
export class ServiceError extends Error {
  override readonly name = "ServiceError";
  readonly status: number | undefined;
  /** The `error` field of the service's reply. */
  readonly reason: string | undefined;

  constructor(message: string, status?: number, reason?: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** A client for a running service. */
export function serviceClient(url: string, apiToken: string) {
  const bearer = { authorization: `Bearer ${apiToken.trim()}` };

  const call = (path: string, body?: string, headers?: Record<string, string>) =>
    send(body === undefined ? "GET" : "POST", path, body, headers);

  async function send(
    method: HttpRequest["method"],
    path: string,
    body?: string,
    headers: Record<string, string> = bearer,
  ): Promise<Json> {
    const { status, body: bytes } = await sendHttp({
      method,
      url: new URL(url.replace(/\/+$/, "") + path),
      // API Gateway passes text on as it is. It would inflate any other body with base64.
      headers: { ...(body !== undefined && { "content-type": "text/plain; charset=utf-8" }), ...headers },
      body,
      followRedirects: false,
      limits: { milliseconds: 35_000 },
    }).catch((error: unknown) => {
      if (!(error instanceof HttpFailure)) throw error;
      const advice =
        error.code === "untrusted-certificate" ? "; name its certificate's file in NODE_EXTRA_CA_CERTS" : "";
      // Not the failure's own message: the path may hold an admission token.
      throw new ServiceError(`${url}: ${error.reason}${advice}`);
    });
    const reply = jsonIn(bytes);
    if (status >= 200 && status < 300 && reply !== undefined) return reply;
    const reason = textAt(reply, "error") ?? "it does not look like driftgate";
    throw new ServiceError(`${url} answered ${status}: ${reason}`, status, reason);
  }

  /** Polls the Run that a call returned until it has ended. */
  async function ended(reply: Promise<unknown>): Promise<Run> {
    const run = (await reply) as Run;
    if (hasEnded(run)) return run;
    await sleep(300);
    return ended(call(`/api/runs/${run.id}`));
  }
  return { call, send, ended };
}

function jsonIn(body: Buffer): Json | undefined {
  try {
    return parseJson(body.toString());
  } catch {
    return undefined;
  }
}

export function clientFromEnvironment(): ReturnType<typeof serviceClient> {
  const { DRIFTGATE_URL: url, DRIFTGATE_API_TOKEN: token } = process.env;
  if (!url || !token) throw new Error("set DRIFTGATE_URL and DRIFTGATE_API_TOKEN to reach the service");
  // Other errors quote the URL, so refuse one with a password, and do not quote it here.
  if (!/^https?:\/\/[^@/]+(\/[^@]*)?$/i.test(url) || !URL.canParse(url))
    throw new Error("DRIFTGATE_URL must be an http:// or https:// address without a user or a password");
  return serviceClient(url, token);
}

/** The route of an application that is given as `NAME` or `NAMESPACE/NAME`. */
export function applicationPath(
  application: string,
  suffix: string,
  parameters: Record<string, string> = {},
): string {
  const [, namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(application) ?? [];
  if (!name) throw new Error("name the application as NAME or NAMESPACE/NAME");
  const query = new URLSearchParams({ ...(namespace && { namespace }), ...parameters });
  return `/api/applications/${encodeURIComponent(name)}${suffix}?${query}`;
}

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
