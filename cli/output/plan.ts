import { stringifyJson } from "../../lib/base/json.ts";
import type { Plan } from "../../lib/plan/model/plan.ts";
import { planHtml } from "../../lib/views/html/standalone.ts";
import { planMarkdown } from "../../lib/views/plan/markdown.ts";
import { planText } from "../../lib/views/plan/text.ts";
import { usesColour } from "./output.ts";

const VIEWS = {
  text: (plan: Plan) => planText(plan, { colour: usesColour() }),
  json: (plan: Plan) => stringifyJson(plan),
  markdown: (plan: Plan) => planMarkdown(plan, {}),
  html: planHtml,
};

export type PlanFormat = keyof typeof VIEWS;

export function printPlan(plan: Plan, format: PlanFormat): void {
  process.stdout.write(`${VIEWS[format](plan).trimEnd()}\n`);
}
