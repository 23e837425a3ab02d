import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { ZodType } from "zod";
import { attempt, Failure, invalidInput } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { readJson } from "../../kube/yaml/documents.ts";

// On node:http, since fetch takes no certificates per request.
// A Failure from here names the URL, and never a header or a body: either can hold a credential.

export type Tls = {
  /** PEM certificates to trust in place of the usual authorities. */
  readonly ca?: string;
  readonly insecure?: boolean;
  /** The name to expect in the server's certificate, if it is not the URL's host. */
  readonly serverName?: string;
  readonly client?: { readonly certificate: string; readonly key: string };
};

type HttpLimits = {
  /** For the whole exchange, redirects included. */
  readonly milliseconds: number;
  readonly replyBytes: number;
};

const HTTP_LIMITS: HttpLimits = { milliseconds: 30_000, replyBytes: 32 << 20 };

export type HttpRequest = {
  readonly method: "GET" | "HEAD" | "POST" | "PATCH" | "PUT" | "DELETE";
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly tls?: Tls;
  readonly limits?: Partial<HttpLimits>;
  /**
   * Lets redirects lead to other origins, unless it throws. Once one has left the origin, the request
   * goes on without its `authorization` and its `tls`.
   */
  readonly checkRedirect?: (target: URL) => void;
};

export type HttpReply = {
  /** The one that was asked for. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
};

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

const MAX_REDIRECTS = 5;

/** Each item of `path` stays one segment, whatever it holds. */
export function urlBelow(base: string, path: readonly string[], query: Query = {}): URL {
  // No escape keeps these from being read as steps.
  const step = path.find((segment) => /^\.{0,2}$/.test(segment));
  if (step !== undefined) throw invalidInput(`${base}: ${JSON.stringify(step)} cannot be a name in a URL`);
  // The detour through UTF-8 mends lone surrogates, on which encodeURIComponent throws.
  const segments = path.map((segment) => encodeURIComponent(Buffer.from(segment).toString()));
  const url = new URL([base, ...segments].join("/"));
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

export function unavailableAt(url: URL, cause: string): Failure {
  return new Failure("unavailable", `${url.origin}${url.pathname}: ${cause}`);
}

/** Gives the reply whatever its status. Redirects are followed within the origin only, but see `checkRedirect`. */
export async function send(request: HttpRequest): Promise<HttpReply> {
  const { milliseconds, replyBytes } = { ...HTTP_LIMITS, ...request.limits };
  const signal = AbortSignal.timeout(milliseconds);
  try {
    let [hop, target] = [request, request.url];
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await open(hop, target, signal);
      const { statusCode: status = 0, headers } = response;
      const body = await readBody(response, replyBytes, request.url);
      const redirecting = request.method === "POST" ? [307, 308] : [301, 302, 303, 307, 308];
      if (!headers.location || !redirecting.includes(status))
        return { url: request.url, status, headers, body };
      target = redirectTarget(headers.location, target, request);
      if (target.origin !== request.url.origin) hop = withoutCredentials(request);
    }
    throw unavailableAt(request.url, "too many redirects");
  } catch (error) {
    if (error instanceof Failure) throw error;
    const cause = signal.aborted ? `no full answer within ${milliseconds / 1000} s` : explain(codeOf(error));
    throw unavailableAt(request.url, cause);
  }
}

async function open(request: HttpRequest, target: URL, signal: AbortSignal): Promise<IncomingMessage> {
  // Loaded on demand, since most runs of the CLI make no request.
  const transport = await (target.protocol === "https:" ? import("node:https") : import("node:http"));
  const { method, tls = {} } = request;
  const outgoing: ClientRequest = transport.request(target, {
    method,
    headers: { "user-agent": "driftgate", ...request.headers },
    signal,
    // A POST is never repeated, so it takes no connection that may have gone stale.
    ...(method === "POST" && { agent: false }),
    rejectUnauthorized: !tls.insecure,
    ...(tls.ca && { ca: tls.ca }),
    ...(tls.serverName && { servername: tls.serverName }),
    ...(tls.client && { cert: tls.client.certificate, key: tls.client.key }),
  });
  try {
    return await new Promise((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject).end(request.body);
    });
  } catch (error) {
    // The server may have closed a kept connection, above all while Lambda had this process frozen.
    if (outgoing.reusedSocket && /^(?:ECONNRESET|EPIPE)$/.test(codeOf(error))) {
      return open(request, target, signal);
    }
    throw error;
  }
}

async function readBody(response: IncomingMessage, limit: number, url: URL): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > limit) throw unavailableAt(url, `the reply exceeds the limit of ${limit >> 20} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function redirectTarget(location: string, from: URL, { url: asked, checkRedirect }: HttpRequest): URL {
  const target = URL.parse(location, from.href);
  if (target && checkRedirect && /^https?:$/.test(target.protocol)) {
    checkRedirect(target);
    return target;
  }
  if (target?.origin === asked.origin) return target;
  throw unavailableAt(asked, `redirects to ${target?.origin ?? "an invalid URL"}, which is not followed`);
}

function withoutCredentials(request: HttpRequest): HttpRequest {
  const { authorization: _, ...headers } = request.headers ?? {};
  return { ...request, headers, tls: {} };
}

/** The code alone: the message of an invalid header or key could repeat the credential. */
function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : "no code";
}

function explain(code: string): string {
  if (code === "ERR_INVALID_CHAR") return "the token holds a character that HTTP cannot carry";
  if (code.startsWith("ERR_OSSL_")) return `the client certificate or its key cannot be used (${code})`;
  const untrusted = /^(?!ERR_SSL_).*(?:CERT|UNABLE_TO_VERIFY)/.test(code);
  return `${untrusted ? "the server's certificate is not trusted" : "cannot be reached"} (${code})`;
}

/** Throws unless the status is 2xx. `advice` says what another status means to this server. */
export function expectSuccess(reply: HttpReply, advice: Readonly<Record<number, string>>): HttpReply {
  const { url, status } = reply;
  if (status >= 200 && status < 300) return reply;
  throw unavailableAt(url, advice[status] ? `HTTP ${status}: ${advice[status]}` : `HTTP ${status}`);
}

/** Give it no shape with free keys, such as `z.record`: a wrong field is named by its path. */
export function readReply<T>({ url, body }: HttpReply, shape: ZodType<T>): T {
  return readingFrom(url, () => validate(shape, readJson(body.toString(), "body")));
}

/** A reply that cannot be read is the server's fault, and may be whole on the next try. */
export function readingFrom<T>(url: URL, read: () => T): T {
  const content = attempt(read);
  if (content instanceof Failure) throw unavailableAt(url, `unexpected reply: ${content.message}`);
  return content;
}
