import {
  CelScalar,
  type CelValue,
  celEnv,
  celFunc,
  isCelError,
  isCelList,
  isCelMap,
  plan,
} from "@bufbuild/cel";
import { RE2JS } from "re2js";
import { remember } from "../../base/concurrency.ts";
import type { TransitionRule } from "../../kube/schema/schema.ts";
import { LIBRARY } from "./library.ts";
import { prepare, STEP, WEIGH } from "./prepare.ts";
import type { RuleSite } from "./transition-sites.ts";
import { toCel } from "./values.ts";

/** Whether a rule holds. Undefined if the rule uses a CEL feature that driftgate lacks, or exceeds the budget. */
export type EvaluateRule = (site: RuleSite) => boolean | undefined;

// A CRD is untrusted, so all rules of one object share this budget. One unit is about one value visited.
const BUDGET = 1_000_000;
const CHARACTERS_PER_UNIT = 8;
const PARSE_COST_PER_CHARACTER = 20;
const PATTERN_COST_PER_CHARACTER = 100;

/** The server refuses an update on these errors too. Any other error may be a flaw of this evaluator. */
const MISSING = /^(?:field not found|no such key)/;

// One environment lets each rule be planned once. Evaluation is synchronous, so all rules can share one meter.
const meter = { left: 0, perStep: 0 };

function charge(cost: number): void {
  meter.left -= cost;
  if (meter.left < 0) throw new Error("the rule costs too much");
}

function weigh(value: CelValue): void {
  charge(
    typeof value === "string" || value instanceof Uint8Array ? 1 + value.length / CHARACTERS_PER_UNIT : 1,
  );
  if (isCelList(value)) for (const item of value) weigh(item);
  else if (isCelMap(value)) for (const item of value.values()) weigh(item);
}

const metering = (name: string, pay: (value: CelValue) => void) =>
  celFunc(name, [CelScalar.DYN], CelScalar.DYN, (value) => {
    pay(value);
    return value;
  });

const environment = celEnv({
  funcs: [...LIBRARY, metering(WEIGH, weigh), metering(STEP, () => charge(meter.perStep))],
  re2: {
    compile(pattern) {
      charge(pattern.length * PATTERN_COST_PER_CHARACTER);
      const compiled = RE2JS.compile(pattern);
      return {
        test(text) {
          charge(compiled.programSize() * (1 + text.length / CHARACTERS_PER_UNIT));
          return compiled.matcher(text).find();
        },
      };
    },
  },
});

const planRule = ({ rule }: TransitionRule) => plan(environment, prepare(rule));
const programs = new WeakMap<TransitionRule, ReturnType<typeof planRule>>();

/** Create one evaluator for each object, because its rules share a budget. */
export function createEvaluator(): EvaluateRule {
  let left = BUDGET;
  const paidFor = new Set<TransitionRule>();

  return ({ rule, schema, old, next }) => {
    Object.assign(meter, { left, perStep: 1 + rule.rule.length / CHARACTERS_PER_UNIT });
    try {
      // Parsing is charged even for a cached rule, so that a result does not depend on earlier objects.
      charge(paidFor.has(rule) ? meter.perStep : rule.rule.length * PARSE_COST_PER_CHARACTER);
      paidFor.add(rule);
      const program = remember(programs, rule, () => planRule(rule));
      const previous = old === undefined ? [] : [toCel(old, schema, charge)];
      const oldSelf = rule.optional ? previous : (previous[0] ?? null);
      const result = program({ self: toCel(next, schema, charge), oldSelf });
      if (meter.left < 0) return undefined;
      if (isCelError(result)) return MISSING.test(result.message) ? false : undefined;
      return typeof result === "boolean" ? result : undefined;
    } catch {
      return undefined;
    } finally {
      left = meter.left;
    }
  };
}
