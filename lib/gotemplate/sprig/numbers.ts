import { invalidInput } from "../../base/failure.ts";
import { ITEM_BYTES, reserveBytes, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { shortestDigits } from "../runtime/floats.ts";
import { fitsInt64 } from "../runtime/literals.ts";
import { printValue } from "../runtime/printf.ts";
import { type Functions, fixed, variadic } from "../runtime/signature.ts";
import { int64, type List, listOf, type Value } from "../runtime/values.ts";
import { parseDecimal, toFloat, toInteger } from "./convert.ts";

/** `units` / 10^`scale`. Sprig's float arithmetic is decimal, so `addf 0.1 0.2` is 0.3. */
type Decimal = { readonly units: bigint; readonly scale: number };

const DIVISION_SCALE = 16;

function toDecimal(value: Value): Decimal {
  const float = toFloat(value);
  if (!Number.isFinite(float)) throw invalidInput("the number is not finite");
  const { digits, point } = shortestDigits(Math.abs(float));
  return { units: BigInt(digits) * (float < 0 ? -1n : 1n), scale: digits.length - point };
}

function unitsAt({ units, scale }: Decimal, finerScale: number): bigint {
  return units * 10n ** BigInt(finerScale - scale);
}

function addDecimals(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(a, scale) + unitsAt(b, scale), scale };
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw invalidInput("division by zero");
  return value;
}

/** Halves round away from zero. */
function divideDecimals(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  const doubled = (2n * unitsAt(a, scale + DIVISION_SCALE)) / divisor(unitsAt(b, scale));
  return { units: (doubled + (doubled < 0n ? -1n : 1n)) / 2n, scale: DIVISION_SCALE };
}

function foldDecimals(values: List, combine: (a: Decimal, b: Decimal) => Decimal, context: TemplateContext) {
  // Exact products grow with every factor.
  spendSteps(context, 10 * values.length ** 2);
  const { units, scale } = values.map(toDecimal).reduce(combine);
  return Number(`${units}e${-scale}`);
}

function decimalFold(combine: (a: Decimal, b: Decimal) => Decimal) {
  return variadic(["any"], "any", (first, rest, context) => foldDecimals([first, ...rest], combine, context));
}

function integerFold(combine: (a: bigint, b: bigint) => bigint) {
  return variadic(["any"], "any", (first, rest) =>
    int64(rest.map(toInteger).reduce((a, b) => BigInt.asIntN(64, combine(a, b)), toInteger(first))),
  );
}

function floatFold(combine: (a: number, b: number) => number) {
  return variadic(["any"], "any", (first, rest) =>
    rest.map(toFloat).reduce((a, b) => combine(a, b), toFloat(first)),
  );
}

/** Rounds up from a fraction of `threshold`. A negative number has a negative fraction, and so goes down. */
function round(value: Value, places: number, [threshold = 0.5]: readonly number[]): number {
  const factor = Number(`1e${places}`);
  const scaled = toFloat(value) * factor;
  return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / factor;
}

/** From `start` up to `stop`, which is left out. Empty if `step` leads away from it. */
function steps(start: bigint, stop: bigint, step: bigint, context: TemplateContext): bigint[] {
  const count = step === 0n ? 0 : Math.max(Number((stop - start + step - (step > 0n ? 1n : -1n)) / step), 0);
  reserveBytes(context, count * ITEM_BYTES);
  spendSteps(context, count);
  return Array.from({ length: count }, (_, index) => start + BigInt(index) * step);
}

/** `seq [first [step]] last`, as in a shell. */
function sequence(args: readonly bigint[], context: TemplateContext): string {
  const last = args.at(-1);
  if (last === undefined || args.length > 3) return "";
  const [first = 1n, step] = args.slice(0, -1);
  const direction = last < first ? -1n : 1n;
  return steps(first, last + direction, step ?? direction, context).join(" ");
}

function parseOctal(text: string): bigint {
  const [, sign, digits] = /^([-+]?)0*([0-7]{1,22})$/.exec(text) ?? [];
  const value = digits === undefined ? 0n : BigInt(`0o${digits}`) * (sign === "-" ? -1n : 1n);
  return fitsInt64(value) ? value : 0n;
}

const max = integerFold((a, b) => (a - b > 0n ? a : b));

export const numberFunctions: Functions = {
  int: fixed(["any"], toInteger),
  int64: fixed(["any"], (value) => int64(toInteger(value))),
  float64: fixed(["any"], toFloat),
  atoi: fixed(["string"], parseDecimal),
  toDecimal: fixed(["any"], (value, context) => int64(parseOctal(printValue(value, context)))),

  add: variadic([], "any", (values) => int64(values.map(toInteger).reduce((a, b) => a + b, 0n))),
  add1: fixed(["any"], (value) => int64(toInteger(value) + 1n)),
  sub: fixed(["any", "any"], (a, b) => int64(toInteger(a) - toInteger(b))),
  mul: integerFold((a, b) => a * b),
  div: fixed(["any", "any"], (a, b) => int64(toInteger(a) / divisor(toInteger(b)))),
  mod: fixed(["any", "any"], (a, b) => int64(toInteger(a) % divisor(toInteger(b)))),
  max,
  biggest: max,
  min: integerFold((a, b) => (a - b < 0n ? a : b)),

  addf: variadic([], "any", (values, context) => foldDecimals([0, ...values], addDecimals, context)),
  add1f: fixed(["any"], (value, context) => foldDecimals([value, 1], addDecimals, context)),
  subf: decimalFold((a, b) => addDecimals(a, { units: -b.units, scale: b.scale })),
  mulf: decimalFold((a, b) => ({ units: a.units * b.units, scale: a.scale + b.scale })),
  divf: decimalFold(divideDecimals),
  maxf: floatFold(Math.max),
  minf: floatFold(Math.min),
  ceil: fixed(["any"], (value) => Math.ceil(toFloat(value))),
  floor: fixed(["any"], (value) => Math.floor(toFloat(value))),
  round: variadic(["any", "int"], "float", round),

  until: fixed(["exactInt"], (count, context) =>
    listOf("int", steps(0n, count, count < 0n ? -1n : 1n, context)),
  ),
  untilStep: fixed(["exactInt", "exactInt", "exactInt"], (start, stop, step, context) =>
    listOf("int", steps(start, stop, step, context)),
  ),
  seq: variadic([], "exactInt", sequence),
};
