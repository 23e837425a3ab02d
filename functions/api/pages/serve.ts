import { own } from "../../../lib/base/json.ts";
import {
  callerOfSession,
  endSession,
  openSession,
  SESSION_SECONDS,
  type SessionPorts,
} from "../../../lib/service/access/sessions.ts";
import { shown } from "../../../lib/service/shown/reply.ts";
import { link } from "../../../lib/views/html/elements.ts";
import { addressOf, type PageName } from "../../../lib/views/web/addresses.ts";
import { bareDocument } from "../../../lib/views/web/document.ts";
import { problemView, signInView } from "../../../lib/views/web/notices.ts";
import { type Reply, type Request, seeOther } from "../../http.ts";
import { pageReply } from "./reply.ts";
import { PAGES, type PagePorts } from "./routes.ts";

const FOLDER = "/ui/";
const ROOT_PATHS = ["/", "/ui"];

const NAME = "driftgate-session";

export function isForPages({ path }: Request): boolean {
  return ROOT_PATHS.includes(path) || path.startsWith(FOLDER);
}

/** Without a session, every page shows the sign-in form, which posts back to the same page. */
export async function servePage(ports: PagePorts & SessionPorts, request: Request): Promise<Reply> {
  const { method, path } = request;
  if (ROOT_PATHS.includes(path)) return seeOther(`.${FOLDER}${addressOf("fleet")}`);
  if (path === FOLDER) return seeOther(addressOf("fleet"));
  if (method === "POST" && isFromAnotherSite(request))
    return pageProblem(request, 403, "the form came from another site");
  const name = path.slice(FOLDER.length);
  if (name === "sign-out")
    return method === "POST" ? signOut(ports, request) : methodNotAllowed(request, "POST");
  const page = own(PAGES, name);
  if (!page) return pageProblem(request, 404, "there is no such page");
  if (method === "POST") return signIn(ports, request, name as PageName);
  if (method !== "GET") return methodNotAllowed(request, "GET, POST");

  for (const session of sessionsIn(request)) {
    const caller = await callerOfSession(ports, session);
    if (caller)
      return page.present(await shown(ports, await page.read(ports, request)), { ...request, caller });
  }
  return askToSignIn({ refused: false });
}

/** Redirects back to the page that showed the form. The request cannot choose the target, so there is no open redirect. */
async function signIn(ports: SessionPorts, request: Request, page: PageName): Promise<Reply> {
  const token = new URLSearchParams(request.body.toString()).get("token") ?? "";
  const session = await openSession(ports, token.trim());
  if (!session) return askToSignIn({ refused: true });
  // The new cookie replaces any that another tab has set, whose session could then never be signed out.
  await endSessionsIn(ports, request);
  return seeOther(addressOf(page, request.query), [sessionCookie(session)]);
}

/** If the session cannot be ended, the cookie stays and the page says so, so that the user can try again. */
async function signOut(ports: SessionPorts, request: Request): Promise<Reply> {
  await endSessionsIn(ports, request);
  return seeOther(addressOf("fleet"), [NO_SESSION]);
}

async function endSessionsIn(ports: SessionPorts, request: Request): Promise<void> {
  for (const session of sessionsIn(request)) await endSession(ports, session);
}

function askToSignIn(attempt: { refused: boolean }): Reply {
  // A 401 must name an authentication scheme. Browsers do not know this one, so they show the page and no dialog.
  return pageReply(401, bareDocument(signInView(attempt)), { "www-authenticate": "Cookie" });
}

function methodNotAllowed(request: Request, allow: string): Reply {
  return pageProblem(request, 405, `use ${allow}`, { allow });
}

export function pageProblem(
  { path }: Request,
  statusCode: number,
  cause: string,
  headers?: Record<string, string>,
): Reply {
  const up = "../".repeat(path.slice(FOLDER.length).split("/").length - 1);
  const outcome = path === `${FOLDER}sign-out` ? "you have not been signed out: " : "";
  const view = problemView(statusCode, outcome + cause, link(up + addressOf("fleet"), "All applications"));
  return pageReply(statusCode, bareDocument(view), headers);
}

/**
 * Without a `Path`, the browser limits the cookie to the folder of the page that set it: /ui, under whatever base path the
 * service has. `Lax` lets a link from a chat open a page, and a GET changes nothing.
 */
function cookie(value: string, seconds: number): string {
  return `${NAME}=${value}; Max-Age=${seconds}; HttpOnly; Secure; SameSite=Lax`;
}

const sessionCookie = (session: string) => cookie(session, SESSION_SECONDS);

const NO_SESSION = cookie("", 0);

/** There can be several, if another service on the domain has set one. */
function sessionsIn({ cookies }: Request): string[] {
  return cookies.flatMap((pair) => (pair.startsWith(`${NAME}=`) ? pair.slice(NAME.length + 1) : []));
}

/** Prefers `Sec-Fetch-Site`. `Host` is only a fallback for old browsers, because a proxy may rewrite it. */
function isFromAnotherSite({ headers }: Request): boolean {
  const { "sec-fetch-site": site, origin, host } = headers;
  if (site) return site !== "same-origin";
  return origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host);
}
