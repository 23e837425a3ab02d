import type { Meter } from "../runtime/meter.ts";
import type { Result, Value } from "../runtime/values.ts";

export type Context = {
  readonly meter: Meter;
  /** Is told of each text that a function cuts or re-encodes, and of what comes of it. */
  reshaped?(text: string, result: Result): void;
};

/** A method's name starts with a dot, and its target is the first argument. */
export type Overload = {
  readonly name: string;
  /** Undefined if the arguments do not fit. */
  call(args: readonly Value[], context: Context): Result | undefined;
};

type Guard<Type extends Value> = (value: Value) => value is Type;

export const isAny = (_: Value): _ is Value => true;
export const isText = (value: Value) => typeof value === "string";
export const isInt = (value: Value) => typeof value === "bigint";
export const isBool = (value: Value) => typeof value === "boolean";

export function isA<Type extends Value>(type: abstract new (...args: never[]) => Type): Guard<Type> {
  return (value): value is Type => value instanceof type;
}

export function overload<const Args extends readonly Value[]>(
  name: string,
  guards: { readonly [Index in keyof Args]: Guard<Args[Index]> },
  run: (args: Args, context: Context) => Result | undefined,
): Overload {
  const fits = (args: readonly Value[]): args is Args =>
    args.length === guards.length && guards.every((guard, i) => guard(args[i] ?? null));
  return { name, call: (args, context) => (fits(args) ? run(args, context) : undefined) };
}

/** The methods by which quantities and versions are ordered. `compare` gives -1, 0 or 1. */
export function orderings<Type extends Value>(
  guard: Guard<Type>,
  compare: (a: Type, b: Type) => number,
): Overload[] {
  return [
    overload(".compareTo", [guard, guard], ([a, b]) => BigInt(compare(a, b))),
    overload(".isGreaterThan", [guard, guard], ([a, b]) => compare(a, b) > 0),
    overload(".isLessThan", [guard, guard], ([a, b]) => compare(a, b) < 0),
  ];
}

export function order<Type extends bigint | string>(a: Type, b: Type): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
