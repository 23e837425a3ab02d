import { createHash } from "node:crypto";
import { type Content, type Html, html, serialise } from "./html.ts";

export type View = { readonly title: string; readonly content: Content };

/** What a document has around its view. */
type Frame = { readonly head: Content; readonly style: Content; readonly header: Content };

export const LOGO_PATH = "M2 14V2h12v12h-3V5H5v9zM6.5 7h3v7h-3z";

export const BRAND = html`<svg viewBox="0 0 16 16" width="20" aria-hidden="true"><path d="${LOGO_PATH}"/></svg>driftgate`;

/** A Content-Security-Policy that allows this inline style sheet, and no script or request. */
export function policyFor(style: Content): Html {
  const hash = createHash("sha256").update(serialise(style)).digest("base64");
  return html`default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'`;
}

export function documentOf({ title, content }: View, { head, style, header }: Frame): string {
  return serialise(html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      ${head}
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${title} · driftgate</title>
      <style>${style}</style>
    </head>
    <body>
      <a class="skip" href="#main">Skip to the content</a>
      <header><div>${header}</div></header>
      <main id="main" tabindex="-1">${content}</main>
    </body>
    </html>`);
}
