import { setTimeout as sleep } from "node:timers/promises";
import { type Json, parseJson, textAt } from "../../lib/base/json.ts";
import { hasEnded, type Run } from "../../lib/service/runs/runs.ts";

/** Without a `status`, the service was not reached. */
export class ServiceError extends Error {
  override readonly name = "ServiceError";
  readonly status: number | undefined;
  /** The service's own words. */
  readonly reason: string | undefined;

  constructor(message: string, status?: number, reason?: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** A client for a running service. */
export function serviceClient(url: string, apiToken: string) {
  const bearer = { authorization: `Bearer ${apiToken}` };

  const call = (path: string, body?: string, headers?: Record<string, string>) =>
    send(body === undefined ? "GET" : "POST", path, body, headers);

  async function send(
    method: string,
    path: string,
    body?: string,
    headers: Record<string, string> = bearer,
  ): Promise<Json> {
    const init = {
      method,
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(35_000),
    } as const;
    const response = await fetch(url.replace(/\/+$/, "") + path, init).catch((error) => {
      const code = `${error.cause?.code ?? error.name}`;
      const advice = /CERT|UNABLE_TO_VERIFY/.test(code)
        ? "; name its certificate's file in NODE_EXTRA_CA_CERTS"
        : "";
      throw new ServiceError(`${url} cannot be reached (${code})${advice}`);
    });
    const reply = await response
      .text()
      .then(parseJson)
      .catch(() => undefined);
    if (response.ok && reply !== undefined) return reply;
    const reason = textAt(reply, "error") ?? "it does not look like driftgate";
    throw new ServiceError(`${url} answered ${response.status}: ${reason}`, response.status, reason);
  }

  /** Waits for the Run that a call answers with. */
  async function ended(reply: Promise<unknown>): Promise<Run> {
    const run = (await reply) as Run;
    if (hasEnded(run)) return run;
    await sleep(300);
    return ended(call(`/api/runs/${run.id}`));
  }
  return { call, send, ended };
}

export function clientFromEnvironment(): ReturnType<typeof serviceClient> {
  const { DRIFTGATE_URL: url, DRIFTGATE_API_TOKEN: token } = process.env;
  if (!url || !token) throw new Error("set DRIFTGATE_URL and DRIFTGATE_API_TOKEN to reach the service");
  // Errors name the address, so this one does not.
  if (!/^https?:\/\/[^@/]+(\/[^@]*)?$/i.test(url))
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
