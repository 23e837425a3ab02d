import { type Json, type JsonObject, stringifyJson } from "./json.ts";

/** A field's name, a list index, a keyed list's item, or a set's member. */
export type PathStep = string | number | { readonly key: JsonObject } | { readonly member: Json };

/** For people: `spec.containers[name="web"].image`, `metadata.labels["example.com/tier"]`. */
export function formatPath(path: readonly PathStep[]): string {
  return path.map(formatStep).join("").replace(/^\./, "");
}

/** For a path whose list indices are text. */
export function formatValuePath(steps: readonly string[]): string {
  return formatPath(steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step)));
}

function formatStep(step: PathStep): string {
  if (typeof step === "number") return `[${step}]`;
  if (typeof step === "string") return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  if ("member" in step) return `[=${stringifyJson(step.member)}]`;
  const pairs = Object.entries(step.key).map(([name, value]) => `${name}=${stringifyJson(value)}`);
  return `[${pairs.join(",")}]`;
}
