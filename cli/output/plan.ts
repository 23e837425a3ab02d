import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { invalidInput } from "../../lib/base/failure.ts";
import { stringifyJson } from "../../lib/base/json.ts";
import { printable } from "../../lib/base/printable.ts";
import type { Plan } from "../../lib/plan/model/plan.ts";
import { planHtml } from "../../lib/views/html/standalone.ts";
import { planMarkdown } from "../../lib/views/plan/markdown.ts";
import { planText } from "../../lib/views/plan/text.ts";
import { usesColour } from "./output.ts";

type ViewOptions = { readonly colour: boolean; readonly maxSize?: number };

const VIEWS = {
  text: (plan: Plan, { colour }: ViewOptions) => planText(plan, { colour }),
  json: (plan: Plan) => stringifyJson(plan),
  markdown: (plan: Plan, { maxSize }: ViewOptions) => planMarkdown(plan, { limit: maxSize }),
  html: (plan: Plan) => planHtml(plan),
};

export type PlanFormat = keyof typeof VIEWS;
export type PlanFile = { readonly format: PlanFormat; readonly file: string };

const viewOf = (plan: Plan, format: PlanFormat, options: ViewOptions) =>
  `${VIEWS[format](plan, options).trimEnd()}\n`;

export function printPlan(plan: Plan, format: PlanFormat, maxSize?: number): void {
  process.stdout.write(viewOf(plan, format, { colour: usesColour(), maxSize }));
}

/** Reads `--out FORMAT=FILE`. */
export function parsePlanFile(option: string): PlanFile {
  const [, format = "", file] = /^([^=]*)=(.+)$/s.exec(option) ?? [];
  if (!file || !Object.hasOwn(VIEWS, format))
    throw invalidInput(`--out takes FORMAT=FILE, where FORMAT is one of ${Object.keys(VIEWS).join(", ")}`);
  return { format: format as PlanFormat, file };
}

export function writePlan(plan: Plan, { format, file }: PlanFile, maxSize?: number): void {
  const text = viewOf(plan, format, { colour: false, maxSize });
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw invalidInput(
      `--out: ${printable(file)} cannot be written (${(error as NodeJS.ErrnoException).code})`,
    );
  }
}
