import { invalidInput, unlessFailing } from "../base/failure.ts";
import { parseHttpUrl } from "../base/http-url.ts";
import { registryUrl } from "./chart-url.ts";
import { RefusedHosts } from "./refused-hosts.ts";
import { findRepository } from "./repository-url.ts";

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
