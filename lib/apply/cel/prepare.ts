import { parse } from "@bufbuild/cel";
import { OPTIONAL_FIELD } from "./library.ts";
import { unescapeField } from "./transition-sites.ts";

type Expression = ReturnType<typeof parse>["expr"];

/**
 * Identity functions that charge the budget: `WEIGH` by the argument's size, and `STEP` a flat amount. No rule can call
 * them, since `@` is not valid in a name.
 */
export const WEIGH = "@weigh";
export const STEP = "@step";

const MAX_LENGTH = 4000;
const TEXT_OR_OPTIONAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.\?(\w+)/g;

/** These operators take constant time, so their arguments are not weighed. */
const CONSTANT_TIME = ["_&&_", "_||_", "_?_:_", "!_", "_[_]", "@not_strictly_false"];

/** Parses a rule and inserts calls that charge the budget. Throws if the rule is too large or malformed. */
export function prepare(rule: string): Expression {
  if (rule.length > MAX_LENGTH) throw new Error("the rule is too large");
  const { expr } = parse(
    rule.replace(TEXT_OR_OPTIONAL, (text, name?: string) =>
      name ? `.${OPTIONAL_FIELD}("${unescapeField(name)}")` : text,
    ),
  );
  instrument(expr);
  return expr;
}

function through(name: string, argument: Expression): Expression {
  const value = { $typeName: "cel.expr.Expr.Call" as const, function: name, args: [argument] };
  return { ...argument, exprKind: { case: "callExpr", value } };
}

function instrument(expression: Expression | undefined): void {
  const kind = expression?.exprKind;
  if (kind?.case === "selectExpr") {
    kind.value.field = unescapeField(kind.value.field);
    instrument(kind.value.operand);
  } else if (kind?.case === "listExpr") {
    kind.value.elements.forEach(instrument);
  } else if (kind?.case === "structExpr") {
    for (const { keyKind, value } of kind.value.entries) {
      if (keyKind.case === "mapKey") instrument(keyKind.value);
      instrument(value);
    }
  } else if (kind?.case === "callExpr") {
    const call = kind.value;
    [call.target, ...call.args].forEach(instrument);
    if (CONSTANT_TIME.includes(call.function)) return;
    call.args = call.args.map((argument) => through(WEIGH, argument));
    const { target } = call;
    const isNamespace = target?.exprKind.case === "identExpr" && target.exprKind.value.name === "optional";
    if (target && !isNamespace) call.target = through(WEIGH, target);
  } else if (kind?.case === "comprehensionExpr") {
    const loop = kind.value;
    [loop.iterRange, loop.accuInit, loop.loopCondition, loop.loopStep, loop.result].forEach(instrument);
    if (loop.iterRange) loop.iterRange = through(WEIGH, loop.iterRange);
    if (loop.loopCondition) loop.loopCondition = through(STEP, loop.loopCondition);
  }
}
