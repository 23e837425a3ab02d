// Evaluates CEL as the API server does, over values of which parts may be unknown.

import { callFunction, isFunction } from "./library/library.ts";
import type { Context } from "./library/overload.ts";
import { typeNamed } from "./library/types.ts";
import { access, isPresent } from "./runtime/access.ts";
import { type Locals, mappingOf, runMacro } from "./runtime/macros.ts";
import { BudgetSpent } from "./runtime/meter.ts";
import {
  Fault,
  haltAmong,
  NO_OVERLOAD,
  Optional,
  type Result,
  settle,
  Unknown,
  type Value,
} from "./runtime/values.ts";
import type { Access, Call, Expression, Member } from "./syntax/parse.ts";

export type Environment = Context & {
  /** The value of a variable. A name may have two parts, such as `variables.replicas`. */
  resolve(name: string): Result | undefined;
};

const TOO_COSTLY = new Unknown("an expression that is too costly to evaluate");

/** Never throws. What this evaluator lacks, or cannot afford, gives an unknown. */
export function interpret(expression: Expression, environment: Environment): Result {
  try {
    return evaluate(expression, environment);
  } catch (error) {
    // A RangeError is a stack overflow, from a very long chain of operators.
    if (error instanceof BudgetSpent || error instanceof RangeError) return TOO_COSTLY;
    throw error;
  }
}

function evaluate(expression: Expression, environment: Environment): Result {
  environment.meter.charge(1);
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "name": {
      const { name } = expression;
      const value = environment.resolve(name);
      return value === undefined ? (typeNamed(name) ?? new Unknown(`the variable ${name}`)) : value;
    }
    case "field":
    case "index":
      return evaluateAccess(expression, environment);
    case "list":
    case "map":
      return evaluateMembers(expression.kind, expression.members, environment);
    case "call":
      return evaluateCall(expression, environment);
  }
}

/** The variable that `a.b` names, if it names one. */
function qualifiedVariable({ kind, operand, key }: Access, environment: Environment): Result | undefined {
  const isQualified = kind === "field" && operand.kind === "name" && key.kind === "literal";
  return isQualified ? environment.resolve(`${operand.name}.${key.value}`) : undefined;
}

function evaluateAccess(step: Access, environment: Environment): Result {
  const { operand, key, isOptional } = step;
  const variable = qualifiedVariable(step, environment);
  if (variable !== undefined)
    return isOptional ? callFunction("optional.of", [variable], environment) : variable;
  const container = evaluate(operand, environment);
  // The key is not evaluated for an empty optional, which an unknown may be too.
  if (container instanceof Unknown) return container.derived;
  if (container instanceof Optional && container.value === undefined) return container;
  return access(container, evaluate(key, environment), isOptional);
}

function evaluateMembers(kind: "list" | "map", members: readonly Member[], environment: Environment): Result {
  const entries: [Value, Value][] = [];
  let unknown: Unknown | undefined;
  for (const member of members) {
    const key = member.key ? evaluate(member.key, environment) : null;
    const value = evaluate(member.value, environment);
    if (key instanceof Fault) return key;
    if (value instanceof Fault) return value;
    if (value instanceof Unknown) unknown ??= value.derived;
    else if (!member.isOptional) entries.push([key, value]);
    else if (!(value instanceof Optional)) return NO_OVERLOAD;
    else if (value.value !== undefined) entries.push([key, value.value]);
  }
  return unknown ?? (kind === "map" ? mappingOf(entries) : entries.map(([, value]) => value));
}

function evaluateCall(call: Call, environment: Environment): Result {
  const { name, target, args } = call;
  const run = (expression: Expression) => evaluate(expression, environment);
  const lazy = target
    ? evaluateLazyMethod(call, target, environment)
    : evaluateLazyFunction(call, environment);
  if (lazy !== undefined) return lazy;
  if (!target) return callFunction(name, args.map(run), environment);
  // In `sets.contains(a, b)`, `sets` is no variable.
  const qualified = target.kind === "name" ? `${target.name}.${name}` : "";
  return isFunction(qualified)
    ? callFunction(qualified, args.map(run), environment)
    : callFunction(`.${name}`, [target, ...args].map(run), environment);
}

/** The functions that do not evaluate all their arguments first. Undefined for any other. */
function evaluateLazyFunction({ name, args }: Call, environment: Environment): Result | undefined {
  const run = (expression: Expression) => evaluate(expression, environment);
  const [first, second, third] = args;
  if (name === "_&&_" || name === "_||_") return settle(name === "_||_", args, run);
  if (name === "has" && first?.kind === "field") {
    const variable = qualifiedVariable(first, environment);
    if (variable !== undefined) return haltAmong([variable]) ?? true;
    const present = isPresent(run(first.operand), run(first.key));
    return haltAmong([present]) ?? present;
  }
  if (name !== "_?_:_" || !first || !second || !third) return undefined;
  const condition = run(first);
  if (typeof condition === "boolean") return run(condition ? second : third);
  return haltAmong([condition]) ?? NO_OVERLOAD;
}

function evaluateLazyMethod(call: Call, target: Expression, environment: Environment): Result | undefined {
  const [fallback] = call.args;
  if (fallback && (call.name === "or" || call.name === "orValue")) {
    const optional = evaluate(target, environment);
    if (!(optional instanceof Optional)) return haltAmong([optional]) ?? NO_OVERLOAD;
    if (optional.value === undefined) return evaluate(fallback, environment);
    return call.name === "or" ? optional : optional.value;
  }
  return runMacro(call, {
    evaluate: (expression, locals) => evaluate(expression, withLocals(environment, locals)),
    call: (name, args) => callFunction(name, args, environment),
    charge: (cost) => environment.meter.charge(cost),
  });
}

function withLocals(outer: Environment, locals: Locals): Environment {
  return {
    ...outer,
    resolve(name) {
      const local = locals.find(([each]) => each === name);
      return local ? local[1] : outer.resolve(name);
    },
  };
}
