import { SESSION_SECONDS } from "../../../lib/service/queries/web/session.ts";
import type { Request } from "../../http.ts";

const NAME = "driftgate-session";

/**
 * Without a `Path`, the browser limits the cookie to the folder of the page that set it: /ui, under whatever base path the
 * service has. `Lax` lets a link from a chat open a page, and a GET changes nothing.
 */
function cookie(value: string, seconds: number): string {
  return `${NAME}=${value}; Max-Age=${seconds}; HttpOnly; Secure; SameSite=Lax`;
}

export const sessionCookie = (session: string) => cookie(session, SESSION_SECONDS);

export const NO_SESSION = cookie("", 0);

/** There can be several, if another service on the domain has set one. */
export function sessionsIn({ cookies }: Request): string[] {
  return cookies.flatMap((pair) => (pair.startsWith(`${NAME}=`) ? pair.slice(NAME.length + 1) : []));
}

/** Prefers `Sec-Fetch-Site`. `Host` is only a fallback for old browsers, because a proxy may rewrite it. */
export function isFromAnotherSite({ headers }: Request): boolean {
  const { "sec-fetch-site": site, origin, host } = headers;
  if (site) return site !== "same-origin";
  return origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host);
}
