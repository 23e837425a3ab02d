import { compareText, isList, isObject, type Json } from "../../base/json.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { identityIn } from "../difference/items.ts";
import { isUnknown } from "../difference/unknown.ts";
import type { Meter } from "./runtime/meter.ts";
import { callStandard } from "./runtime/standard.ts";
import { Mapping, Native, Unknown, type Value } from "./runtime/values.ts";

/** Without a schema that says otherwise, a whole number is an `int`. */
export function untypedNumber(value: number): number | bigint {
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(value) : value;
}

/** A value as a CRD's rule sees it. Sets and keyed lists are sorted, since their equality ignores order. */
export function typedValue(value: Json, schema: Schema | undefined, meter: Meter): Value {
  meter.charge(1);
  if (isList(value)) return inOrder(value, schema).map((item) => typedValue(item, schema?.items, meter));
  if (isObject(value)) {
    const present = Object.entries(value).filter(([, field]) => field !== null);
    return new Mapping(
      present.map(([name, field]) => [name, typedValue(field, schema && fieldSchema(schema, name), meter)]),
    );
  }
  if (typeof value === "number") return schema?.type === "number" ? value : untypedNumber(value);
  if (isUnknown(value)) return new Unknown("a value that is not known yet");
  if (typeof value !== "string") return value;
  if (schema?.type === "bytes") return Buffer.from(value, "base64");
  if (!schema?.format) return value;
  const text = schema.format === "date" ? `${value}T00:00:00Z` : value;
  const time = callStandard(schema.format === "duration" ? "duration" : "timestamp", [text]);
  return time instanceof Native ? time : new Unknown("a time that cannot be read");
}

function inOrder(items: readonly Json[], list: Schema | undefined): readonly Json[] {
  if (!list?.set && !list?.keys) return items;
  return items
    .map((item) => ({ item, identity: identityIn(list, item) }))
    .sort((a, b) => compareText(a.identity, b.identity))
    .map(({ item }) => item);
}
