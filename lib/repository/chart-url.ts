import { Failure } from "../base/failure.ts";
import { baseOf } from "../base/http-url.ts";

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:127(?:\.\d+){3}|localhost|\[::1\])$/.test(hostname);
}

/** A chart's repoURL names an OCI registry unless it is http(s). */
export function isOciUrl(repoURL: string): boolean {
  return !/^\s*https?:\/\//i.test(repoURL);
}

/**
 * Where a chart repository or a registry is reached, without a user or a trailing slash.
 * As in container tools, a registry speaks HTTPS unless it is on loopback.
 */
export function registryUrl(repoURL: string): string {
  const text = repoURL.trim();
  const address = text.replace(/^(?:oci|https?):\/\//i, "");
  const spelled = isOciUrl(text) ? `https://${address}` : text;
  if (/^[/.@\\]|^[^/]*:\/|\s/.test(address) || !URL.canParse(spelled)) {
    const shown = text.replace(/^(\w+:\/\/)?.*@/s, "$1").replace(/\?.*/s, "");
    throw new Failure(
      "invalid-spec",
      `repoURL ${JSON.stringify(shown)} is not the URL of a chart repository or an OCI registry`,
    );
  }
  const url = new URL(isOciUrl(text) && isLoopback(new URL(spelled)) ? `http://${address}` : spelled);
  return baseOf(url) + url.search;
}
