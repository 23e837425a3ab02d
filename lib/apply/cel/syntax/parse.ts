// CEL's grammar, with the optional syntax (`a.?b`, `a[?b]`, `[?a]`, `{?a: b}`) that the parser of @bufbuild/cel lacks.

import { attempt, Failure, invalidInput } from "../../../base/failure.ts";
import { type Literal, tokenize } from "./tokens.ts";

/** An item of a list, which has no `key`, or an entry of a map. */
export type Member = { readonly key?: Expression; readonly value: Expression; readonly isOptional: boolean };

/** An operator is a call that is named as in CEL's specification, such as `_+_`. Macros are calls too. */
export type Call = {
  readonly kind: "call";
  readonly name: string;
  readonly target?: Expression;
  readonly args: readonly Expression[];
};

/** `a.b` and `a["b"]`. */
export type Access = {
  readonly kind: "field" | "index";
  readonly operand: Expression;
  readonly key: Expression;
  readonly isOptional: boolean;
};

export type Expression =
  | { readonly kind: "literal"; readonly value: Literal }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "list" | "map"; readonly members: readonly Member[] }
  | Access
  | Call;

/** From the loosest to the tightest. */
const BINARY = [["||"], ["&&"], ["==", "!=", "<", "<=", ">", ">=", "in"], ["+", "-"], ["*", "/", "%"]];

// The API server has the same limits, but counts in another way, so a breach is no syntax error.
const MAX_LENGTH = 100_000;
const MAX_DEPTH = 250;

const call = (name: string, ...args: Expression[]): Call => ({ kind: "call", name, args });

function qualifiedName(expression: Expression): string | undefined {
  const parts: unknown[] = [];
  let part = expression;
  for (; part.kind === "field" && part.key.kind === "literal"; part = part.operand)
    parts.push(part.key.value);
  return part.kind === "name" ? [part.name, ...parts.reverse()].join(".") : undefined;
}

/** Why CEL's grammar rejects the source, if it does. The answer quotes nothing of the source. */
export function syntaxErrorIn(source: string): string | undefined {
  const result = attempt(() => parse(source));
  return result instanceof Failure && result.kind === "invalid-input" ? result.message : undefined;
}

/** Throws a Failure if the source is no expression. `fieldNamed` turns a selected name into the field's. */
export function parse(source: string, fieldNamed = (name: string) => name): Expression {
  if (source.length > MAX_LENGTH) throw new Failure("unsupported", "it is too long");
  const tokens = tokenize(source);
  let position = 0;
  let depth = 0;

  function accept(...symbols: readonly string[]): string | undefined {
    const token = tokens[position];
    if (token?.kind !== "symbol" || !symbols.includes(token.text)) return undefined;
    position++;
    return token.text;
  }

  function expect(symbol: string): void {
    if (!accept(symbol)) throw invalidInput(`a "${symbol}" is missing`);
  }

  function nested(read: () => Expression): Expression {
    if (++depth > MAX_DEPTH) throw new Failure("unsupported", "it is nested too deeply");
    const inner = read();
    depth--;
    return inner;
  }

  const expression = () => nested(conditional);

  function conditional(): Expression {
    const condition = binary(0);
    if (!accept("?")) return condition;
    const consequent = binary(0);
    expect(":");
    return call("_?_:_", condition, consequent, expression());
  }

  function binary(level: number): Expression {
    const operators = BINARY[level];
    if (!operators) return unary();
    let left = binary(level + 1);
    for (let operator = accept(...operators); operator; operator = accept(...operators))
      left = call(`_${operator}_`, left, binary(level + 1));
    return left;
  }

  function unary(): Expression {
    const operator = accept("!", "-");
    if (!operator) return chain();
    const operand = nested(unary);
    // The smallest integer has no positive twin that could be negated.
    if (
      operator === "-" &&
      operand.kind === "literal" &&
      typeof operand.value === "bigint" &&
      operand.value > 0n
    )
      return { kind: "literal", value: -operand.value };
    return call(`${operator}_`, operand);
  }

  function chain(first = primary()): Expression {
    let operand = first;
    for (let symbol = accept(".", "["); symbol; symbol = accept(".", "[")) {
      const isOptional = Boolean(accept("?"));
      if (symbol === "[") {
        operand = { kind: "index", operand, key: expression(), isOptional };
        expect("]");
        continue;
      }
      const name = fieldName();
      operand =
        !isOptional && accept("(")
          ? { ...call(name, ...sequence(")", expression)), target: operand }
          : { kind: "field", operand, key: { kind: "literal", value: fieldNamed(name) }, isOptional };
    }
    // A message, as in `google.protobuf.Int64Value{value: 1}`, is read as a call of a function that nothing defines.
    const type = qualifiedName(operand);
    return type && accept("{") ? chain(message(type)) : operand;
  }

  function message(type: string): Expression {
    const field = () => {
      accept("?");
      fieldName();
      expect(":");
      return expression();
    };
    return call(`${type}{}`, ...sequence("}", field));
  }

  function fieldName(): string {
    const token = tokens[position++];
    if (token?.kind !== "name" && token?.kind !== "field") throw invalidInput("a field's name is missing");
    return token.text;
  }

  function primary(): Expression {
    if (accept("[")) return { kind: "list", members: sequence("]", item) };
    if (accept("{")) return { kind: "map", members: sequence("}", entry) };
    if (accept("(")) {
      const inner = expression();
      expect(")");
      return inner;
    }
    // A name may start with a dot, for the outermost scope.
    if (tokens[position + 1]?.kind === "name") accept(".");
    const token = tokens[position++];
    if (token?.kind === "literal")
      return token.isUnsigned
        ? call("uint", { kind: "literal", value: `${token.value}` })
        : { kind: "literal", value: token.value };
    if (token?.kind !== "name") throw invalidInput("a value is missing");
    return accept("(") ? call(token.text, ...sequence(")", expression)) : { kind: "name", name: token.text };
  }

  function item(): Member {
    return { isOptional: Boolean(accept("?")), value: expression() };
  }

  function entry(): Member {
    const { isOptional, value: key } = item();
    expect(":");
    return { isOptional, key, value: expression() };
  }

  function sequence<Item>(closing: string, read: () => Item): Item[] {
    const items: Item[] = [];
    // The grammar allows `[,]` and `{,}`.
    if (closing !== ")" && accept(",")) {
      expect(closing);
      return items;
    }
    while (!accept(closing)) {
      items.push(read());
      if (accept(",")) continue;
      expect(closing);
      break;
    }
    return items;
  }

  const whole = expression();
  if (position < tokens.length) throw invalidInput("an operator is missing");
  return whole;
}
