import { Failure } from "../../base/failure.ts";
import type { GitAccess } from "../../desired/access/ports.ts";
import { Refusal, tooLarge } from "./errors.ts";

type TransportLimits = {
  readonly replyBytes: number;
  /** The longest silence, while listing refs and while a pack is being built. */
  readonly idleMilliseconds: { readonly advertise: number; readonly request: number };
  readonly totalMilliseconds: number;
};

export const TRANSPORT_LIMITS: TransportLimits = {
  replyBytes: 256 << 20,
  idleMilliseconds: { advertise: 10_000, request: 30_000 },
  totalMilliseconds: 120_000,
};

/** Git's smart HTTP: one GET that finds the service, then POSTs to it. */
export type Transport = {
  readonly advertisement: Buffer;
  request(body: Buffer, version: 0 | 2): Promise<Buffer>;
};

const DISCOVERY = "/info/refs?service=git-upload-pack";
const MAX_REDIRECTS = 5;

const unavailable = (message: string) => new Failure("unavailable", message);

export async function connect(url: string, access: GitAccess, limits: TransportLimits): Promise<Transport> {
  const home = new URL(url).origin;
  const headersFor = (target: string, version: 0 | 2) => ({
    // Some servers speak the smart protocol only to a client whose name starts with "git/".
    "user-agent": "git/2.0 (driftgate)",
    ...(version === 2 && { "git-protocol": "version=2" }),
    ...(access.authorization && new URL(target).origin === home && { authorization: access.authorization }),
  });

  let base = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers = headersFor(base, 2);
    const reply = await exchange(base + DISCOVERY, { headers }, limits.idleMilliseconds.advertise, limits);
    const location = reply.status >= 300 && reply.status < 400 ? reply.headers.get("location") : null;
    if (location) {
      base = redirectTarget(base, location, home, access);
      continue;
    }
    checkStatus(reply.status, "authorization" in headers);
    if (!reply.headers.get("content-type")?.startsWith("application/x-git-upload-pack-advertisement")) {
      throw unavailable("the server does not speak Git's smart HTTP protocol at this URL");
    }
    return {
      advertisement: reply.body,
      async request(body, version) {
        const headers = {
          ...headersFor(base, version),
          "content-type": "application/x-git-upload-pack-request",
          accept: "application/x-git-upload-pack-result",
        };
        const init = { method: "POST", headers, body };
        const result = await exchange(
          `${base}/git-upload-pack`,
          init,
          limits.idleMilliseconds.request,
          limits,
        );
        if (result.status === 400) throw new Refusal("HTTP 400");
        checkStatus(result.status, "authorization" in headers);
        return result.body;
      },
    };
  }
  throw unavailable("too many redirects");
}

/** A renamed repository redirects. Anywhere else than a registered host is not followed. */
function redirectTarget(base: string, location: string, home: string, access: GitAccess): string {
  const target = URL.parse(location, base + DISCOVERY);
  if (!target?.pathname.endsWith("/info/refs")) {
    throw unavailable("the server redirects to a page that is no repository; it may want credentials");
  }
  if (target.origin !== home && !access.allowedOrigins.has(target.origin)) {
    throw unavailable(`the server redirects to ${target.origin}, which no registered resource names`);
  }
  return target.origin + target.pathname.slice(0, -"/info/refs".length);
}

function checkStatus(status: number, sentCredentials: boolean): void {
  if (status === 200) return;
  const advice = sentCredentials
    ? "the registered credentials do not open it"
    : "it needs a repository Secret with a password or token";
  if (status === 401 || status === 403) throw unavailable(`HTTP ${status}: ${advice}`);
  throw unavailable(
    status === 404 ? `HTTP 404: the repository does not exist, or ${advice}` : `HTTP ${status}`,
  );
}

async function exchange(url: string, init: RequestInit, idleMilliseconds: number, limits: TransportLimits) {
  const controller = new AbortController();
  const abortAfter = (milliseconds: number, what: string) =>
    setTimeout(() => controller.abort(unavailable(`${what} ${milliseconds / 1000} s`)), milliseconds);
  const idle = abortAfter(idleMilliseconds, "the server was silent for");
  const total = abortAfter(limits.totalMilliseconds, "the transfer took over");
  try {
    const response = await fetch(url, { ...init, redirect: "manual", signal: controller.signal });
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      idle.refresh();
      bytes += chunk.length;
      if (bytes > limits.replyBytes) throw tooLarge("the server's reply", limits.replyBytes);
      chunks.push(chunk);
    }
    return { status: response.status, headers: response.headers, body: Buffer.concat(chunks) };
  } catch (error) {
    if (controller.signal.aborted) throw controller.signal.reason;
    // The code alone: the message of an invalid header would repeat the credential.
    throw error instanceof Failure ? error : unavailable(`cannot be reached (${codeOf(error)})`);
  } finally {
    clearTimeout(idle);
    clearTimeout(total);
  }
}

function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return "connection failed";
  return "code" in error && typeof error.code === "string" ? error.code : codeOf(error.cause);
}
