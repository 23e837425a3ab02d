import * as z from "zod";
import { invalidInput } from "../../../base/failure.ts";
import { type Json, own } from "../../../base/json.ts";
import { textMap } from "../../../base/text-map.ts";
import { validate } from "../../../base/validate.ts";
import { isLabelKey, isLabelValue } from "../../../kube/names.ts";
import { isSettled, type SpecStage } from "./remote-spec.ts";

type Labels = Readonly<Record<string, string>>;

/** A label selector as terms that must all hold. `matchLabels` become `In` terms. */
type Selector = readonly {
  readonly key: string;
  readonly operator: Operator;
  readonly values: readonly string[];
}[];

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;
type Operator = (typeof OPERATORS)[number];

export const selectorShape = z.object({
  matchLabels: textMap.nullish(),
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).nullish() }))
    .nullish(),
});

/** A selector over `parameters` accepts any text as a value. A selector over `labels` needs valid label values. */
export function toSelector(written: Json | undefined, over: "parameters" | "labels"): Selector {
  const { matchLabels, matchExpressions } = validate(selectorShape, written ?? {});
  const equalities = Object.entries(matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: "In",
    values: [value],
  }));
  return [...equalities, ...(matchExpressions ?? [])].map((term) => {
    const key = term.key;
    const values = term.values ?? [];
    const operator = OPERATORS.find((known) => known === term.operator);
    const invalid = (cause: string) => invalidInput(`the term for ${JSON.stringify(key)} ${cause}`);
    if (!operator)
      throw invalid(`has the invalid operator ${JSON.stringify(term.operator)}; use ${OPERATORS.join(", ")}`);
    if (!isLabelKey(key)) throw invalid("has an invalid key: it must be a valid label key");
    if (operator.endsWith("In") !== values.length > 0) {
      throw invalid(
        `has the operator ${operator}, whose values must ${values.length > 0 ? "" : "not "}be empty`,
      );
    }
    const wrong = over === "labels" ? values.find((value) => !isLabelValue(value)) : undefined;
    if (wrong !== undefined) throw invalid(`has the invalid label value ${JSON.stringify(wrong)}`);
    return { key, operator, values };
  });
}

export function selects(selector: Selector, labels: Labels): boolean {
  return selector.every(({ key, operator, values }) => {
    const value = own(labels, key);
    if (operator === "Exists" || operator === "DoesNotExist")
      return (value !== undefined) === (operator === "Exists");
    return (value !== undefined && values.includes(value)) === (operator === "In");
  });
}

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
