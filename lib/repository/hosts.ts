import { Failure, invalidInput, unlessFailing } from "../base/failure.ts";
import { parseHttpUrl } from "../base/http-url.ts";
import { compareText } from "../base/json.ts";
import { findRepository, registryUrl } from "./repository-url.ts";

export function checkHost(url: string, allowedOrigins: ReadonlySet<string>): void {
  const origin = originOf(url);
  if (origin && allowedOrigins.has(origin)) return;
  throw origin ? new RefusedHosts([origin]) : invalidInput("a URL is not an http(s) one");
}

/** The origins that `driftgate allow HOST` stands for. Without a scheme, that is both. */
export function originsToAllow(host: string): string[] {
  const urls = host.includes("://") ? [host] : [`https://${host}`, `http://${host}`];
  return urls.map((text) => {
    const url = text.length <= 300 ? parseHttpUrl(text) : undefined;
    if (url && url.href === `${url.origin}/` && !url.host.includes("*")) return url.origin;
    throw invalidInput(
      "a host is a name with an optional scheme and port, and without a user, path or wildcard",
    );
  });
}

export function originOf(url: string): string | undefined {
  const repository = unlessFailing(() => findRepository(url.startsWith("oci://") ? registryUrl(url) : url));
  return repository && new URL(repository.url).origin;
}

/** Hosts that the operator has not allowed. This counts as unavailable, so the work is retried once they are. */
export class RefusedHosts extends Failure {
  constructor(origins: readonly string[]) {
    const sorted = [...new Set(origins)].sort(compareText);
    const hosts = sorted.map(hostOf).join(", ");
    const subject = sorted.length === 1 ? `the host ${hosts} is` : `the hosts ${hosts} are`;
    super("unavailable", `${subject} not allowed`, { code: "host-not-allowed", origins: sorted });
  }
}

function hostOf(origin: string): string {
  return origin.replace(/^https:\/\//, "");
}

/**
 * Adds how to allow a failure's refused hosts, which differs between the service and the CLI.
 * `remedy` gets the hosts quoted for a shell: a URL's host may hold `$` or `;`, and people paste the advice.
 */
export function withHostRemedy(failure: Failure, remedy: (hosts: readonly string[]) => string): Failure {
  if (failure.code !== "host-not-allowed") return failure;
  const quote = (host: string) => (/^[\w.:/-]+$/.test(host) ? host : `'${host.replaceAll("'", "'\\''")}'`);
  const advice = remedy(failure.origins.map(hostOf).map(quote));
  return new Failure(failure.kind, `${failure.message}; ${advice}`, { cause: failure });
}

/** Like `Promise.all`, but it waits for all, reports every refused host together, and otherwise the first error in the list. */
export async function gather<T>(work: readonly Promise<T>[]): Promise<T[]> {
  const results = await Promise.allSettled(work);
  const refused = results.flatMap((result) =>
    result.status === "rejected" && result.reason instanceof Failure ? result.reason.origins : [],
  );
  if (refused.length > 0) throw new RefusedHosts(refused);
  return Promise.all(work);
}
