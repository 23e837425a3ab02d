import { invalidInput } from "../../../lib/base/failure.ts";
import type { Plan } from "../../../lib/plan/model/plan.ts";
import { planPage, textPage } from "../../../lib/service/forge/pages.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import type { Query } from "../../../lib/views/web/addresses.ts";
import { CONTENT_POLICY } from "../../../lib/views/web/document.ts";
import type { PlanRequest } from "../../../lib/views/web/plan.ts";
import { hypertext, json, plainText, type Reply, type Request } from "../../http.ts";
import { wholeNumberIn } from "../routing/route.ts";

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

type Presentation = {
  readonly format: string;
  readonly headers: Record<string, string>;
  /** The query that identifies the plan, for the links between its pages. */
  readonly query: Query;
  document(wanted: PlanRequest): string;
};

/** One page of a plan, in one of its three formats. */
export function planReply(
  plan: Plan,
  request: Request,
  { format, headers, query, document }: Presentation,
): Reply {
  const offset = wholeNumberIn(request, "offset") ?? 0;
  switch (format) {
    case "html":
      return hypertext(
        200,
        document({
          query,
          page: wholeNumberIn(request, "page") ?? 1,
          list: request.query.list,
        }),
        headers,
      );
    case "json":
      return json(200, planPage(plan, offset), headers);
    case "text": {
      const { text, nextOffset } = textPage(planText(plan, { colour: false }), offset);
      const more = nextOffset ? `\nThe plan goes on: open this link with &offset=${nextOffset}\n` : "";
      return plainText(text + more, headers);
    }
    default:
      throw invalidInput("format must be html, text or json");
  }
}
