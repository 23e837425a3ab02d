// `"%s has %d".format([...])`, in the version that Kubernetes has. That of @bufbuild/cel writes lists and maps otherwise.

import { toKey } from "../runtime/access.ts";
import { Fault, isHalted, isList, Mapping, type Result, Unknown, type Value } from "../runtime/values.ts";
import { type Context, isText, type Overload, overload } from "./overload.ts";
import { doubleText } from "./types.ts";

const CLAUSE = /(%(?:\.\d{1,2})?.?)/s;
const RADIXES = new Map(Object.entries({ b: 2, o: 8, d: 10, x: 16, X: 16 }));
const DEFAULT_PRECISION = 6;
const UNWRITTEN = new Unknown("a format that driftgate does not write");

function format(pattern: string, values: readonly Value[], context: Context): Result {
  let used = 0;
  let text = "";
  for (const [i, part] of pattern.split(CLAUSE).entries()) {
    const written = i % 2 === 0 ? part : part === "%%" ? "%" : writeClause(part, values[used++], context);
    if (isHalted(written)) return written;
    text += written;
  }
  return text;
}

function writeClause(clause: string, value: Value | undefined, context: Context): string | Fault | Unknown {
  const verb = clause.slice(-1);
  if (value === undefined) return new Fault("a format has more clauses than values");
  if (verb === "s")
    return isText(value) ? value : typeof value === "number" ? doubleText(value) : quoted(value, context);
  const radix = RADIXES.get(verb);
  const integer = typeof value === "number" ? undefined : toKey(value);
  if (radix && typeof integer === "bigint")
    return verb === "X" ? integer.toString(radix).toUpperCase() : integer.toString(radix);
  if (verb === "f" && typeof value === "number" && Number.isFinite(value)) {
    const digits = clause.length > 2 ? Number(clause.slice(2, -1)) : DEFAULT_PRECISION;
    const options = {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
    } as const;
    return value.toLocaleString("en-US", options);
  }
  const isMistyped = verb === "d" || (verb === "f" && typeof value === "bigint");
  return isMistyped ? new Fault(`%${verb} cannot take this value`) : UNWRITTEN;
}

/** A value as it is written inside a list or a map. */
function quoted(value: Value, context: Context): string | Unknown {
  const joined = (parts: readonly (string | Unknown)[], join: (texts: readonly string[]) => string) =>
    parts.every(isText) ? join(parts) : UNWRITTEN;
  const each = (values: readonly Value[]) => values.map((item) => quoted(item, context));
  if (isList(value)) return joined(each(value), (texts) => `[${texts.join(", ")}]`);
  if (value instanceof Mapping) {
    const entries = [...value.entries].map((entry) => joined(each(entry), (texts) => texts.join(":")));
    return joined(entries, (texts) => `{${texts.toSorted().join(", ")}}`);
  }
  if (isText(value)) {
    const text = JSON.stringify(value);
    context.reshaped?.(value, text.slice(1, -1));
    return text;
  }
  if (typeof value === "number") return value.toFixed(DEFAULT_PRECISION);
  return typeof value === "object" && value !== null ? UNWRITTEN : `${value}`;
}

export const PRINTF: readonly Overload[] = [
  overload(".format", [isText, isList], ([pattern, values], context) => format(pattern, values, context)),
];
