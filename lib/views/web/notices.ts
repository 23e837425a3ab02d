import type { View } from "../html/document.ts";
import { notice } from "../html/elements.ts";
import { type Content, html } from "../html/html.ts";

const TITLES: Readonly<Record<number, string>> = {
  403: "Not allowed",
  404: "Not found",
  410: "This link has expired",
  503: "This could not be read",
};

/** The form has no action: it is sent to the page that was asked for. */
export function signInView({ refused }: { readonly refused: boolean }): View {
  return {
    title: "Sign in",
    content: html`<form class="card alone" method="post">
      <h1>Sign in</h1>
      ${refused && html`<div role="alert">${notice("bad", "That is not the API token, or it was revoked.")}</div>`}
      <label>API token <input type="password" name="token" autocomplete="current-password" required autofocus></label>
      <button>Sign in</button>
      <p class="quiet">Use the value of <code>DRIFTGATE_API_TOKEN</code>, or a named token: one that only reads is enough.
        It is not kept in the cookie.</p>
    </form>`,
  };
}

/** `cause` is worded as in the API: in lower case, and without a full stop. */
export function problemView(statusCode: number, cause: string, wayOut?: Content): View {
  const title = TITLES[statusCode] ?? "This request cannot be answered";
  return {
    title,
    content: html`<div class="card alone">
      <h1>${title}</h1>
      <p>${cause.charAt(0).toUpperCase()}${cause.slice(1)}.</p>
      ${wayOut && html`<p>${wayOut}</p>`}
    </div>`,
  };
}
