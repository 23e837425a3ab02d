// The limits that a CRD sets on values.

import { RE2JS } from "re2js";
import { equal, isList, type Json, stringifyJson } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { fieldSchema, type Limits, type Schema } from "../../../kube/schema/schema.ts";
import type { Field } from "./field.ts";

export function checkCustomValues(field: Field, schema: Schema | undefined): void {
  if (!schema) return;
  const value = schema.limits && field.exactValue;
  const cause = schema.limits && value !== undefined && whyOutside(value, schema.limits);
  if (cause) field.report(cause);
  for (const item of field.items) checkCustomValues(item, schema.items);
  for (const key of field.keys) checkCustomValues(field.at(key), fieldSchema(schema, key));
}

function whyOutside(value: Json, limits: Limits): string | undefined {
  if (limits.enum?.length && !limits.enum.some((allowed) => equal(allowed, value)))
    return `must be one of ${someOf(limits.enum.map(stringifyJson))}`;
  if (typeof value === "number") return whyOutOfRange(value, limits);
  if (isList(value)) return whyWrongSize(value.length, limits.minItems, limits.maxItems, "number of items");
  if (typeof value !== "string") return undefined;
  if (limits.pattern && !mayMatch(limits.pattern, value)) return `must match ${limits.pattern}`;
  return whyWrongSize([...value].length, limits.minLength, limits.maxLength, "length");
}

function whyOutOfRange(
  value: number,
  { minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Limits,
): string | undefined {
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum))
    return `must be ${exclusiveMinimum ? "above" : "at least"} ${minimum}`;
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum))
    return `must be ${exclusiveMaximum ? "below" : "at most"} ${maximum}`;
  return undefined;
}

function whyWrongSize(
  size: number,
  least: number | undefined,
  most: number | undefined,
  measure: string,
): string | undefined {
  if (least !== undefined && size < least) return `must have a ${measure} of at least ${least}`;
  return most !== undefined && size > most ? `must have a ${measure} of at most ${most}` : undefined;
}

/** A pattern that does not compile is the CRD's fault, and says nothing of the value. */
function mayMatch(pattern: string, text: string): boolean {
  try {
    return RE2JS.compile(pattern).matcher(text).find();
  } catch {
    return true;
  }
}
