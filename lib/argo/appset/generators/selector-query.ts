import type * as z from "zod";
import { invalidInput } from "../../../base/failure.ts";
import { isLabelKey, isLabelValue } from "../../../kube/names.ts";
import type { selectorShape } from "../../../kube/selector.ts";
import { isSettled, type SpecStage } from "./remote-spec.ts";

const IS_VALID = { key: isLabelKey, value: isLabelValue };

/** A label selector in kubectl's syntax. That syntax has no quoting, so keys and values must be valid labels. */
export function toSelectorQuery(selector: z.infer<typeof selectorShape>, stage: SpecStage): string {
  const valid = (part: "key" | "value", text: string) => {
    if (!isSettled(text, stage) || IS_VALID[part](text)) return text;
    throw invalidInput(`${JSON.stringify(text)} is not a valid label ${part}`);
  };
  const labels = Object.entries(selector.matchLabels ?? {}).map(
    ([key, value]) => `${valid("key", key)}=${valid("value", value)}`,
  );
  const expressions = (selector.matchExpressions ?? []).map((expression) => {
    const { operator } = expression;
    const key = valid("key", expression.key);
    const values = (expression.values ?? []).map((value) => valid("value", value));
    if (operator === "In" || operator === "NotIn") {
      if (values.length === 0) throw invalidInput(`${key}: ${operator} needs values`);
      return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
    }
    if (operator === "Exists" || operator === "DoesNotExist") {
      if (values.length > 0) throw invalidInput(`${key}: ${operator} takes no values`);
      return operator === "Exists" ? key : `!${key}`;
    }
    if (!isSettled(operator, stage)) return key;
    throw invalidInput(`${key}: the operator must be In, NotIn, Exists or DoesNotExist`);
  });
  return [...labels, ...expressions].join(",");
}
