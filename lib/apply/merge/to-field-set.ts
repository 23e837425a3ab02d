import { isObject, type Json } from "../../base/json.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { type FieldSet, fieldSet, ITSELF, mapChildren, withItself } from "./field-set.ts";
import {
  groupParts,
  hasFields,
  isDeclared,
  isGranularList,
  isTypeless,
  partsOf,
  schemaAt,
} from "./structure.ts";

/** The fields that applying a value takes ownership of: leaves, list items, undeclared keys, nulls and `{}`. */
export function toFieldSet(value: Json, schema: Schema): FieldSet {
  const parts = partsOf(value, schema);
  if (!parts || (parts.length === 0 && isObject(value))) return ITSELF;
  return fieldSet(
    false,
    [...groupParts(parts)].map(([step, [part = null, ...twins]]) => {
      const fields = twins.length > 0 ? ITSELF : toFieldSet(part, schemaAt(schema, step));
      return [step, isDeclared(schema, step) ? fields : withItself(fields)];
    }),
  );
}

/** Adds to the set each ancestor field that the schema names. */
export function widen(set: FieldSet, schema: Schema): FieldSet {
  return mapChildren(set, (child, step) => {
    if (child.children.size === 0) return child;
    const widened = widen(child, schemaAt(schema, step));
    return isDeclared(schema, step) ? withItself(widened) : widened;
  });
}

/**
 * Collapses the paths beneath a field that has become atomic. The reverse is never done: a childless path may own just
 * an empty container, and must not grow to cover what other managers put there.
 */
export function adaptToSchema(set: FieldSet, schema: Schema): FieldSet {
  if (set.children.size === 0) return set;
  if (!schema.items && !hasFields(schema) && isTypeless(schema.values ?? {})) return set;
  if (schema.items ? !isGranularList(schema) : schema.atomic) return ITSELF;
  return mapChildren(set, (child, step) => adaptToSchema(child, schemaAt(schema, step)));
}

/** Without a schema a list is replaced whole, so the owner of any item counts as owning the list. */
export function collapseLists(set: FieldSet, schema: Schema): FieldSet {
  const hasItems = [...set.children.keys()].some((step) => !step.startsWith("f:"));
  if (hasItems && !isGranularList(schema)) return ITSELF;
  return mapChildren(set, (child, step) => collapseLists(child, schemaAt(schema, step)));
}
