import { remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import type { TransitionRule } from "../../kube/schema/schema.ts";
import { typedValue } from "./from-json.ts";
import { interpret } from "./interpret.ts";
import { BudgetSpent, Meter } from "./runtime/meter.ts";
import { Fault, Optional } from "./runtime/values.ts";
import { type Expression, parse } from "./syntax/parse.ts";
import { type RuleSite, unescapeField } from "./transition-sites.ts";

/** Whether a rule holds. Undefined if the rule uses a CEL feature that driftgate lacks, or exceeds the budget. */
export type EvaluateRule = (site: RuleSite) => boolean | undefined;

// A CRD is untrusted, so all rules of one object share this budget.
const BUDGET = 1_000_000;

/** The server refuses an update on these errors too. Any other error may come of a type that the schema hides. */
const MISSING = /^(?:no such key|optional\.none)/;

const parsed = new WeakMap<TransitionRule, Expression>();

/** Create one evaluator for each object, because its rules share a budget. */
export function createEvaluator(): EvaluateRule {
  const meter = new Meter(BUDGET);

  return ({ rule, schema, old, next }) => {
    try {
      meter.chargeOnce(rule.rule, rule.rule.length);
      const expression = remember(parsed, rule, () => parse(rule.rule, unescapeField));
      const previous = old === undefined ? undefined : typedValue(old, schema, meter);
      const variables = new Map([
        ["self", typedValue(next, schema, meter)],
        ["oldSelf", rule.optional ? new Optional(previous) : (previous ?? null)],
      ]);
      const result = interpret(expression, { meter, resolve: (name) => variables.get(name) });
      if (result instanceof Fault) return MISSING.test(result.message) ? false : undefined;
      return typeof result === "boolean" ? result : undefined;
    } catch (error) {
      if (error instanceof Failure || error instanceof BudgetSpent) return undefined;
      throw error;
    }
  };
}
