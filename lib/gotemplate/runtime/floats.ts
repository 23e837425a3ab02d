import { invalidInput } from "../../base/failure.ts";
import { GoObject, type Value } from "./values.ts";

/** The number 0.`digits` x 10^`point`. `digits` has no zero at either end, and is empty for zero. */
type Digits = { readonly digits: string; readonly point: number };

const ZERO: Digits = { digits: "", point: 1 };

function trimmed(digits: string, point: number): Digits {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? ZERO : { digits: digits.slice(0, end), point };
}

/** The fewest digits that read back as this number. */
export function shortestDigits(magnitude: number): Digits {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return trimmed(mantissa.replace(".", ""), Number(exponent) + 1);
}

/** The integer and the power of two whose product is `magnitude`. */
function binaryParts(magnitude: number): [bigint, number] {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, magnitude);
  const biased = view.getUint16(0) >> 4;
  const fraction = BigInt.asUintN(52, view.getBigUint64(0));
  return biased === 0 ? [fraction, -1074] : [fraction | (1n << 52n), biased - 1075];
}

function exactDigits(magnitude: number): Digits {
  const [mantissa, power] = binaryParts(magnitude);
  const digits = String(power < 0 ? mantissa * 5n ** BigInt(-power) : mantissa << BigInt(power));
  return trimmed(digits, digits.length + Math.min(power, 0));
}

/** Ties go to the even digit, where JavaScript's `toFixed` would round them up. */
function rounded(number: Digits, count: number): Digits {
  if (count >= number.digits.length) return number;
  if (count < 0) return ZERO;
  const kept = BigInt(number.digits.slice(0, count));
  const dropped = number.digits.slice(count);
  const up = dropped === "5" ? kept % 2n === 1n : dropped > "5";
  const digits = String(up ? kept + 1n : kept);
  return trimmed(digits, number.point + digits.length - count);
}

function positional({ digits, point }: Digits, decimals = Math.max(digits.length - point, 0)): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point > 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, "0")}` : whole;
}

function signedExponent(exponent: number, width: number): string {
  return (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(width, "0");
}

function scientific({ digits, point }: Digits, decimals?: number): string {
  return `${positional({ digits, point: 1 }, decimals)}e${signedExponent(point - 1, 2)}`;
}

function hexadecimal(magnitude: number, precision: number | undefined): string {
  let [mantissa, power] = binaryParts(magnitude);
  const shift = 53 - mantissa.toString(2).length;
  mantissa <<= BigInt(shift);
  power = magnitude === 0 ? 0 : power + 52 - shift;
  if (precision !== undefined && precision < 13) {
    const unit = 1n << BigInt(52 - 4 * precision);
    mantissa = ((mantissa + unit / 2n - 1n + ((mantissa / unit) % 2n)) / unit) * unit;
    if (mantissa >> 53n) {
      mantissa >>= 1n;
      power++;
    }
  }
  const digits = mantissa.toString(16).padStart(14, "0");
  const fraction = digits
    .slice(1)
    .replace(/0+$/, "")
    .padEnd(precision ?? 0, "0");
  return `0x${digits[0]}${fraction && `.${fraction}`}p${signedExponent(power, 2)}`;
}

/** A finite number without its sign, in one of Go's styles. Without a precision, as short as is exact. */
export function formatMagnitude(magnitude: number, style: string, precision?: number): string {
  if (style === "x") return hexadecimal(magnitude, precision);
  if (style === "b") {
    const [mantissa, power] = binaryParts(magnitude);
    return `${mantissa}p${signedExponent(power, 1)}`;
  }
  let number = precision === undefined ? shortestDigits(magnitude) : exactDigits(magnitude);
  if (precision !== undefined) {
    const count = style === "f" ? number.point + precision : style === "e" ? precision + 1 : precision || 1;
    number = rounded(number, count);
  }
  if (style === "f") return positional(number, precision);
  if (style === "e") return scientific(number, precision);
  const limit = precision === undefined ? 6 : precision || 1;
  return number.point < -3 || number.point > limit ? scientific(number) : positional(number);
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

/** As `%v` prints a float64: a million is `1e+06`. */
export function formatFloat(value: number, style = "g"): string {
  const magnitude = Math.abs(value);
  if (magnitude >= 1e-4 && magnitude < 1e6) return String(value);
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value < 0 ? "-Inf" : "+Inf";
  return (isNegative(value) ? "-" : "") + formatMagnitude(magnitude, style);
}

export class Complex extends GoObject {
  readonly type = "complex128";
  readonly kind = "complex128";
  readonly real: number;
  readonly imaginary: number;

  constructor(real: number, imaginary: number) {
    super();
    this.real = real;
    this.imaginary = imaginary;
  }

  toString(): string {
    return `(${formatFloat(this.real)}${isNegative(this.imaginary) ? "" : "+"}${formatFloat(this.imaginary)}i)`;
  }

  marshal(): Value {
    throw invalidInput("JSON cannot hold a complex number");
  }
}
