import type { Caller } from "../../service/access/roles.ts";
import { BRAND, documentOf, LOGO_PATH, policyFor, type View } from "../html/document.ts";
import { type Content, html, serialise } from "../html/html.ts";
import { PLAN_STYLE } from "../html/plan-style.ts";
import { BASE_STYLE } from "../html/style.ts";
import { addressOf } from "./addresses.ts";
import { SITE_STYLE } from "./style.ts";

const ICON = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#3b7dd8" d="${LOGO_PATH}"/></svg>`,
)}`;

// Inlined in each page, so that a signed link needs no second request.
const STYLE = [BASE_STYLE, PLAN_STYLE, SITE_STYLE];

/** All that a document may load: its own style sheet and icon. There is no script. */
export const CONTENT_POLICY = `${serialise(policyFor(STYLE))}; img-src data:; frame-ancestors 'none'`;

/** A page with the header's home link, the name of the session's token, and the sign-out button. */
export function signedInDocument(view: View, { name, role }: Caller): string {
  return siteDocument(
    view,
    html`<a class="brand" href="${addressOf("fleet")}">${BRAND}</a>
      <form method="post" action="sign-out"><span class="quiet">${name} (${role})</span><button>Sign out</button></form>`,
  );
}

/** A page whose header has no links. */
export function bareDocument(view: View): string {
  return siteDocument(view, html`<span class="brand">${BRAND}</span>`);
}

function siteDocument(view: View, header: Content): string {
  return documentOf(view, { head: html`<link rel="icon" href="${ICON}">`, style: STYLE, header });
}
