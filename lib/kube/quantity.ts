import type { Json } from "../base/json.ts";

const QUANTITY = /^([-+]?)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;
const PLAINLY_CANONICAL = /^[1-9]\d{0,2}(?:[mkMGT]|[KMGT]i)?$/;
const BILLION = 1_000_000_000n;
const POWERS_OF_TEN = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 } as const;
const DIGITS = { milli: 3, nano: 9 } as const;
const SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const STEPS_TO_E99 = (99 + DIGITS.nano) / 3;

/** The API server rounds a resource list up to thousandths, and other quantities to billionths. */
type Precision = keyof typeof DIGITS;

/**
 * A quantity's amount in units of `precision`, rounded up.
 * `1Gi`, `1024Mi` and `1073741824` give one amount. Anything that is no quantity gives undefined.
 */
export function quantityAmount(value: Json, precision: Precision = "milli"): bigint | undefined {
  if (typeof value === "object" || typeof value === "boolean") return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal, exponent] =
    QUANTITY.exec(`${value}`.trim()) ?? [];
  if (whole + fraction === "") return undefined;

  const suffixPower = decimal ? POWERS_OF_TEN[decimal as keyof typeof POWERS_OF_TEN] : Number(exponent ?? 0);
  const power = suffixPower - fraction.length + DIGITS[precision];
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? "KMGTPE".indexOf(binary) + 1 : 0);
  const scale = 10n ** BigInt(Math.abs(power));
  const units = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === "-" ? -units : units;
}

/** The spelling that the API server stores: `1024Mi` as `1Gi`, `0.5` as `500m`. It keeps the kind of suffix. */
export function canonicalQuantity(value: Json, precision: Precision = "milli"): string | undefined {
  if (typeof value === "string" && PLAINLY_CANONICAL.test(value)) return value;
  const amount = quantityAmount(value, precision);
  if (amount === undefined) return undefined;
  if (amount === 0n) return "0";
  const billionths = precision === "nano" ? amount : amount * 1_000_000n;
  const text = `${value}`.trim();
  if (text.endsWith("i") && billionths % BILLION === 0n) {
    const [digits, steps] = divideOut(billionths / BILLION, 1024n, 6);
    if (steps > 0 || digits > 1024n) return `${digits}${steps > 0 ? `${"KMGTPE"[steps - 1]}i` : ""}`;
  }
  const hasExponent = /[eE][-+]?\d/.test(text);
  const [digits, steps] = divideOut(billionths, 1000n, hasExponent ? STEPS_TO_E99 : SUFFIXES.length - 1);
  const exponent = 3 * steps - DIGITS.nano;
  const spelling = `${digits}${exponent !== 0 && hasExponent ? `e${exponent}` : SUFFIXES[steps]}`;
  // A spelling with too many digits would no longer parse as a quantity.
  return QUANTITY.test(spelling) ? spelling : text;
}

function divideOut(amount: bigint, base: bigint, most: number): [bigint, number] {
  let rest = amount;
  let steps = 0;
  for (; steps < most && rest % base === 0n; steps++) rest /= base;
  return [rest, steps];
}
