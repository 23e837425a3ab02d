import { joinWithin, spendVisit } from "./budget.ts";
import type { TemplateContext } from "./context.ts";
import { formatFloat } from "./floats.ts";
import { isDict, isList, type List, sortedKeys, type Value } from "./values.ts";

/** Go's `%v`. */
export function printValue(value: Value, context: TemplateContext, depth = 0): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return formatFloat(value);
  if (value === null) return "<nil>";
  const inner = (item: Value) => {
    spendVisit(context, depth);
    return printValue(item, context, depth + 1);
  };
  if (isList(value)) return `[${joinWithin(context, value, " ", inner)}]`;
  if (!isDict(value)) return value.toString();
  const entry = (key: string) => `${key}:${inner(value[key] ?? null)}`;
  return `map[${joinWithin(context, sortedKeys(value, context), " ", entry)}]`;
}

/** Go's `print`, which puts a space between two values if neither is a string. */
export function printAll(values: List, context: TemplateContext): string {
  return joinWithin(context, values, "", (value, index) => {
    const spaced = index > 0 && typeof value !== "string" && typeof values[index - 1] !== "string";
    return (spaced ? " " : "") + printValue(value, context);
  });
}
