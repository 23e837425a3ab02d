import { spendBytes, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { fitsInt64, parseFloat64, parseInteger } from "../runtime/literals.ts";
import { printValue } from "../runtime/printf.ts";
import { isList, TypedInteger, type Value } from "../runtime/values.ts";

// Sprig's loose conversions: what makes no sense as a number is 0.

const MIN_INT64 = -(2n ** 63n);

export function toInteger(value: Value): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value === "boolean") return BigInt(value);
  // Go leaves a float out of range to the processor; this is what amd64 gives.
  if (typeof value === "number") return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : MIN_INT64;
  if (value instanceof TypedInteger)
    return value.type === "time.Duration" ? 0n : BigInt.asIntN(64, value.value);
  const parsed = typeof value === "string" ? parseInteger(value.replace(/\.0+$/, "")) : undefined;
  return parsed !== undefined && fitsInt64(parsed) ? parsed : 0n;
}

export function toFloat(value: Value): number {
  if (typeof value === "number") return value;
  return typeof value === "string" ? (parseFloat64(value) ?? 0) : Number(toInteger(value));
}

/** A list's items as text, without the nils. Anything else counts as a list of one. */
export function toTexts(value: Value, context: TemplateContext): string[] {
  const items = isList(value) ? value : [value];
  spendSteps(context, items.length);
  return items
    .filter((item) => item !== null)
    .map((item) => {
      const text = printValue(item, context);
      if (text !== item) spendBytes(context, text.length);
      return text;
    });
}

/** Strictly decimal, unlike `toInteger`. Clamps to the range of int64. */
export function parseDecimal(text: string): bigint {
  const [, sign, digits] = /^([-+]?)(\d+)$/.exec(text) ?? [];
  if (digits === undefined) return 0n;
  const value = BigInt(`${sign}0${digits.replace(/^0+/, "").slice(0, 20)}`);
  return fitsInt64(value) ? value : value < 0n ? -(2n ** 63n) : 2n ** 63n - 1n;
}
