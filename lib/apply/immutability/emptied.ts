import type { PathStep } from "../../base/field-path.ts";
import { at, equal, isList, type Json } from "../../base/json.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import type { Difference } from "../difference/difference.ts";
import { keyOf } from "../difference/items.ts";
import { wantsObject } from "../merge/structure.ts";
import type { Refusal } from "./rules.ts";

const EMPTIED: Refusal = {
  action: "replace",
  reason: "a server-side apply makes null of a map that it empties, and the CRD forbids null there",
  remedy: "leave the empty map out of the manifest",
};

/** Refuses a change that removes a custom resource's last map entries while the manifest keeps the map as `{}`. */
export function refusalOfEmptied(
  { type, steps }: Difference,
  after: Json,
  root: Schema,
): Refusal | undefined {
  if (type !== "remove") return undefined;
  let value: Json | undefined = after;
  let schema: Schema | undefined = root;
  for (const step of steps.slice(0, -1)) {
    // What is atomic is replaced whole, and never pruned.
    if (!schema || schema.atomic) return undefined;
    [value, schema] = descend(value, schema, step);
  }
  if (!schema || schema.atomic || schema.nullable || schema.default !== undefined) return undefined;
  return wantsObject(schema) && equal(value, {}) ? EMPTIED : undefined;
}

function descend(
  value: Json | undefined,
  schema: Schema,
  step: PathStep,
): [Json | undefined, Schema | undefined] {
  if (typeof step === "string") return [at(value, step), fieldSchema(schema, step)];
  if (typeof step === "number" || !("key" in step) || !isList(value)) return [undefined, undefined];
  return [value.find((item) => equal(keyOf(item, schema), step.key)), schema.items];
}
