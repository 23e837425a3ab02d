// Runs one policy's expressions, within a budget.

import { type Environment, interpret } from "../../../../apply/cel/interpret.ts";
import { Meter } from "../../../../apply/cel/runtime/meter.ts";
import { Fault, isList, type Result, Unknown } from "../../../../apply/cel/runtime/values.ts";
import { type Expression, parse } from "../../../../apply/cel/syntax/parse.ts";
import { remember } from "../../../../base/concurrency.ts";
import { attempt, Failure } from "../../../../base/failure.ts";
import { listAt, stringifyJson, textAt } from "../../../../base/json.ts";
import type { Inputs } from "./inputs.ts";
import type { Policy } from "./policies.ts";

/** The expressions for one request. They share the policy's variables, which are evaluated when first read. */
export type Evaluation = {
  evaluate(source: string): Result;
  /** Whether a computed text is safe to show: it has no cut or re-encoded part of a value, which no mask would find. */
  isVerbatim(text: string): boolean;
};

// A policy is untrusted. One evaluation may cost as much as the API server allows one expression. A policy's allowance
// grows only slowly with each evaluation, so that a costly policy cannot stall a plan of many objects.
const MAX_COST = 1_000_000;
const FIRST_ALLOWANCE = 5 * MAX_COST;
const REFILL = 20_000;

/** A shorter piece of a value gives nothing away. */
const MIN_PIECE_LENGTH = 6;

type Program = { readonly parsed: Map<string, Expression | Failure>; allowance: number };

const programs = new WeakMap<Policy, Program>();

export function startEvaluation(policy: Policy, inputs: Inputs): Evaluation {
  const program = remember(programs, policy, () => ({ parsed: new Map(), allowance: FIRST_ALLOWANCE }));
  program.allowance = Math.max(program.allowance, 0) + REFILL;
  const meter = new Meter(Math.min(program.allowance, MAX_COST));
  const known = new Map<string, Result>(Object.entries(inputs));
  const pieces = new Map<string, string>();

  const environment: Environment = {
    meter,
    resolve: (name) => (known.has(name) ? known.get(name) : variable(name)),
    reshaped(text, result) {
      for (const piece of isList(result) ? result : [result])
        if (typeof piece === "string" && piece.length >= MIN_PIECE_LENGTH && piece !== text)
          pieces.set(piece, text);
    },
  };

  function variable(qualified: string): Result | undefined {
    if (!qualified.startsWith("variables.")) return undefined;
    const name = qualified.slice("variables.".length);
    const declared = listAt(policy.spec, "variables").find((each) => textAt(each, "name") === name);
    known.set(qualified, new Unknown(`the variable ${name}, which is not declared before it is used`));
    if (declared) {
      const result = run(textAt(declared, "expression") ?? "");
      const prefix = `composited variable "${name}" fails to evaluate`;
      known.set(qualified, result instanceof Fault ? new Fault(`${prefix}: ${result.message}`) : result);
    }
    return known.get(qualified);
  }

  function run(source: string): Result {
    const expression = remember(program.parsed, source, () => attempt(() => parse(source)));
    return expression instanceof Failure
      ? new Unknown(`an expression that driftgate cannot read (${expression.message})`)
      : interpret(expression, environment);
  }

  return {
    evaluate(source) {
      const { left } = meter;
      const result = run(source);
      program.allowance -= Math.max(left, 0) - Math.max(meter.left, 0);
      return result;
    },
    isVerbatim(text) {
      const quoted = [...pieces].filter(([piece]) => text.includes(piece));
      const ownWords = quoted.length > 0 ? stringifyJson(policy.spec) : "";
      return quoted.every(
        ([piece, whole]) => ownWords.includes(piece) || !text.replaceAll(whole, "").includes(piece),
      );
    },
  };
}
