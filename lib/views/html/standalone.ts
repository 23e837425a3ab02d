import type { Assessment, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { BRAND, documentOf, policyFor } from "./document.ts";
import { link } from "./elements.ts";
import { type Content, html } from "./html.ts";
import { fold, type Piece, type Setting } from "./pieces.ts";
import { chaptersOf, contentsOf, verdictOf } from "./plan.ts";
import { PLAN_STYLE } from "./plan-style.ts";
import { BASE_STYLE } from "./style.ts";
import { type Unabridged, unabridgedDiff, unabridgedPlan } from "./unabridged.ts";

// What `-o html` prints: one file that holds everything, and that needs nothing else.

const STYLE = [BASE_STYLE, PLAN_STYLE];
const SETTING: Setting = { isContinued: false, addressOf: (id) => `#${id}` };

export function planHtml(plan: Plan): string {
  return pageOf("Plan", unabridgedPlan(plan));
}

export function resourcesHtml(resources: readonly Resource[], assessment?: Assessment): string {
  return pageOf("Diff", unabridgedDiff(resources, assessment));
}

function pageOf(title: string, outline: Unabridged): string {
  const chapters = chaptersOf(outline);
  const content = [
    verdictOf(title, outline),
    contentsOf(chapters, ({ id, title }) => link(SETTING.addressOf(id), title)),
    chapters.map(renderWhole),
  ];
  return documentOf(
    { title: `${title}: ${outline.verdict.summary}`, content },
    {
      head: html`<meta http-equiv="Content-Security-Policy" content="${policyFor(STYLE)}; form-action 'none'">`,
      style: STYLE,
      header: html`<span class="brand">${BRAND}</span>`,
    },
  );
}

function renderWhole({ children = [], overflow, render }: Piece): Content {
  const content = render(children.map(renderWhole), SETTING);
  return overflow ? fold(overflow, content) : content;
}
