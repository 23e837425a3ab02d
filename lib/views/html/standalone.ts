import type { Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { planText, resourcesText } from "../plan/text.ts";
import { bareDocument } from "../web/document.ts";
import { html } from "../web/html.ts";
import { message } from "../web/parts.ts";

export function planHtml(plan: Plan): string {
  return pageOf("Plan", planText(plan, { colour: false }));
}

export function resourcesHtml(resources: readonly Resource[]): string {
  return pageOf("Diff", resourcesText(resources, { colour: false }));
}

function pageOf(title: string, text: string): string {
  return bareDocument({ title, content: html`<h1>${title}</h1>${message(text)}` });
}
