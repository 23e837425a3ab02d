import { type CelInput, isCelError, run } from "@bufbuild/cel";
import { compareText, isList, isObject, type Json } from "../../base/json.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { identityIn } from "../difference/items.ts";

/** Spends from an evaluation's budget, and throws once the budget is used up. */
type Charge = (cost: number) => void;

// Converting a time is costly, because it parses a CEL expression.
const TIME_COST = 100;

/** A value as a rule sees it. Sets and keyed lists are sorted, since their equality ignores order. */
export function toCel(value: Json, schema: Schema | undefined, charge: Charge): CelInput {
  charge(1);
  if (isList(value)) return inOrder(value, schema).map((item) => toCel(item, schema?.items, charge));
  if (isObject(value)) {
    const present = Object.entries(value).filter(([, field]) => field !== null);
    return new Map(
      present.map(([name, field]) => [name, toCel(field, schema && fieldSchema(schema, name), charge)]),
    );
  }
  if (typeof value === "number")
    return schema?.type !== "number" && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== "string") return value;
  if (schema?.type === "bytes") return Buffer.from(value, "base64");
  if (!schema?.format) return value;
  charge(TIME_COST);
  const text = schema.format === "date" ? `${value}T00:00:00Z` : value;
  const time = run(schema.format === "duration" ? "duration(text)" : "timestamp(text)", { text });
  if (isCelError(time)) throw time;
  return time;
}

function inOrder(items: readonly Json[], list: Schema | undefined): readonly Json[] {
  if (!list?.set && !list?.keys) return items;
  return items
    .map((item) => ({ item, identity: identityIn(list, item) }))
    .sort((a, b) => compareText(a.identity, b.identity))
    .map(({ item }) => item);
}
