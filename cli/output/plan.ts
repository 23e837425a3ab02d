import { stringifyJson } from "../../lib/base/json.ts";
import type { Plan } from "../../lib/plan/model/plan.ts";
import { planMarkdown } from "../../lib/views/plan/markdown.ts";
import { planText } from "../../lib/views/plan/text.ts";
import { usesColour } from "./output.ts";

export type PlanFormat = "text" | "json" | "markdown";

export function printPlan(plan: Plan, format: PlanFormat): void {
  const text =
    format === "json"
      ? stringifyJson(plan)
      : format === "markdown"
        ? planMarkdown(plan, {})
        : planText(plan, { colour: usesColour() });
  process.stdout.write(`${text.trimEnd()}\n`);
}
