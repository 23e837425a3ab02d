import { orElse, type TemplateContext } from "./context.ts";
import type { Dict, GoFunction, List, Parameter, Value } from "./values.ts";

/** What a function receives for each type of parameter. Go's `int` is a number, unless every digit counts. */
type Received = {
  string: string;
  int: number;
  exactInt: bigint;
  int64: bigint;
  float: number;
  bool: boolean;
  any: Value;
  dict: Dict;
  list: List;
};

type Arguments<Types extends readonly Parameter[]> = { [I in keyof Types]: Received[Types[I]] };

export type Functions = Readonly<Record<string, GoFunction>>;

export function fixed<const Types extends readonly Parameter[]>(
  parameters: Types,
  run: (...args: [...Arguments<Types>, TemplateContext]) => Value,
): GoFunction {
  return { parameters, rest: undefined, run };
}

export function variadic<const Types extends readonly Parameter[], Rest extends Parameter>(
  parameters: Types,
  rest: Rest,
  run: (...args: [...Arguments<Types>, Received[Rest][], TemplateContext]) => Value,
): GoFunction {
  return { parameters, rest, run };
}

export function selecting(definition: GoFunction): GoFunction {
  return { ...definition, selects: true };
}

export function mutating(definition: GoFunction): GoFunction {
  return { ...definition, mutates: true };
}

/** The variant of a `must` function that gives `fallback` in place of an error. */
export function forgiving(definition: GoFunction, fallback: Value): GoFunction {
  const run = definition.run as (...args: unknown[]) => Value;
  return { ...definition, run: (...args: unknown[]) => orElse(() => run(...args), fallback) };
}

/** Adds a `must` twin of each function. In a template a panic and a returned error look alike. */
export function withMustTwins(functions: Functions): Functions {
  const twins = Object.entries(functions).map(([name, definition]) => [
    `must${name.charAt(0).toUpperCase()}${name.slice(1)}`,
    definition,
  ]);
  return { ...functions, ...Object.fromEntries(twins) };
}
