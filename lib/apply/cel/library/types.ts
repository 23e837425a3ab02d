// Types as values, and what depends on a value's type.

import { celType } from "@bufbuild/cel";
import { callStandard } from "../runtime/standard.ts";
import { Fault, isList, Mapping, Native, Opaque, Optional, Unknown, type Value } from "../runtime/values.ts";
import { isAny, isText, type Overload, overload } from "./overload.ts";

const NAMES = new Set("bool bytes double int list map null_type optional_type string type uint".split(" "));

export function typeNamed(name: string): Opaque | undefined {
  return NAMES.has(name) ? new Opaque("type", name) : undefined;
}

function typeOf(value: Value): string {
  if (isList(value)) return "list";
  if (value instanceof Mapping) return "map";
  if (value instanceof Optional) return "optional_type";
  if (value instanceof Opaque) return value.type;
  if (value instanceof Unknown) return "dyn";
  return celType(value instanceof Native ? value.value : value).name;
}

function isZero(value: Value): boolean {
  if (value instanceof Mapping) return value.entries.size === 0;
  if (isList(value) || value instanceof Uint8Array) return value.length === 0;
  return value instanceof Native ? callStandard("int", [value]) === 0n : !value;
}

/** As Go's `%g` writes a number. */
export function doubleText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  const [digits, written] = value.toExponential().split("e");
  const exponent = Number(written);
  if (exponent >= -4 && exponent < 6) return Object.is(value, -0) ? "-0" : `${value}`;
  return `${digits}e${exponent < 0 ? "-" : "+"}${`${Math.abs(exponent)}`.padStart(2, "0")}`;
}

// JavaScript would read an empty text as 0, and allows spaces and `0x`.
const DECIMAL = /^[-+]?\d+$/;
const FLOAT = /^(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?|nan)$/i;
const MAX_DIGITS = 400;

const conversion = (type: string, syntax: RegExp) =>
  overload(type, [isText], ([text]) =>
    text.length <= MAX_DIGITS && syntax.test(text)
      ? undefined
      : new Fault(`type conversion error from 'string' to '${type}'`),
  );

export const TYPES: readonly Overload[] = [
  overload("type", [isAny], ([value]) => new Opaque("type", typeOf(value))),
  overload("string", [isAny], ([value]) => (typeof value === "number" ? doubleText(value) : undefined)),
  overload("optional.ofNonZeroValue", [isAny], ([value]) => new Optional(isZero(value) ? undefined : value)),
  conversion("int", DECIMAL),
  conversion("uint", DECIMAL),
  conversion("double", FLOAT),
];
