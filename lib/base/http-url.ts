/** Undefined for any other scheme, and for text that is no URL. */
export function parseHttpUrl(text: string, base?: URL): URL | undefined {
  const url = URL.parse(text, base?.href);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** A URL to append paths to: it has no user, query or trailing slash. */
export function baseOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/+$/, "");
}
