import { CONTENT_POLICY } from "../../../lib/views/web/document.ts";
import { hypertext, type Reply } from "../../http.ts";

const PRIVATE = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-robots-tag": "noindex",
};

export const PAGE_HEADERS = {
  ...PRIVATE,
  "content-security-policy": `${CONTENT_POLICY}; form-action 'self'`,
  // Under `no-referrer`, a browser sends a form with `Origin: null`.
  "referrer-policy": "same-origin",
};

// A plan link needs no session. The sandbox gives its page a separate origin from the pages that need one.
export const LINK_HEADERS = {
  "content-security-policy": `${CONTENT_POLICY}; form-action 'none'; sandbox`,
  "referrer-policy": "no-referrer",
  "x-robots-tag": "noindex",
};

export function pageReply(statusCode: number, document: string, headers: Record<string, string> = {}): Reply {
  return hypertext(statusCode, document, { ...PAGE_HEADERS, ...headers });
}
