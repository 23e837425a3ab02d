// The common part of Calico's selector language, as a label selector.

import type { Json } from "../../../../base/json.ts";

const KEY = String.raw`([\w./-]+)`;
const HAS = new RegExp(String.raw`^(!?)\s*has\(\s*${KEY}\s*\)$`);
const COMPARISON = new RegExp(String.raw`^${KEY}\s*(==|!=)\s*['"]([^'"]*)['"]$`);
const MEMBERSHIP = new RegExp(String.raw`^${KEY}\s+(in|not in)\s*\{([^{}]*)\}$`);

/** Undefined for anything but terms that are joined by `&&`. */
export function fromCalicoSelector(expression: string): Json | undefined {
  const terms = expression
    .split("&&")
    .map((term) => term.trim())
    .filter((term) => term !== "" && term !== "all()")
    .map(toTerm);
  return terms.every((term) => term !== undefined) ? { matchExpressions: terms } : undefined;
}

function toTerm(text: string): Json | undefined {
  const [, negation, label] = HAS.exec(text) ?? [];
  if (label) return { key: label, operator: negation ? "DoesNotExist" : "Exists" };
  const [, key, operator, operand = ""] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  if (!key) return undefined;
  const values = operand.split(",").map((value) => value.trim().replace(/^['"]|['"]$/g, ""));
  return { key, operator: operator === "==" || operator === "in" ? "In" : "NotIn", values };
}
