import { remember } from "../../base/concurrency.ts";
import { isList, isObject, type Json, own } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { encodeStep, type FieldSet, fieldSet, ITSELF, mapChildren, withItself } from "./field-set.ts";

/** A field of a granular object, or an item of a granular list. */
export type Part = { readonly step: string; readonly value: Json };

export function hasFields(schema: Schema): boolean {
  for (const _ in schema.fields) return true;
  return false;
}

export function wantsObject(schema: Schema): boolean {
  return Boolean(schema.fields ?? schema.values ?? schema.object);
}

export function isTypeless(schema: Schema): boolean {
  return !schema.type && !schema.items && !wantsObject(schema);
}

export function isGranularList(schema: Schema): boolean {
  return Boolean(schema.set ?? schema.keys);
}

/** Whether the step is a field that the schema names. */
function isDeclared(schema: Schema, step: string): boolean {
  return step.startsWith("f:") && own(schema.fields, step.slice(2)) !== undefined;
}

export function schemaAt(schema: Schema, step: string): Schema {
  return resolveSchema(step.startsWith("f:") ? fieldSchema(schema, step.slice(2)) : schema.items);
}

/** An item's identity in a granular list, if it has one. */
export function itemStep(item: Json, list: Schema): string | undefined {
  if (!list.keys) return typeof item === "object" ? undefined : encodeStep({ member: item });
  if (!isObject(item)) return undefined;
  const { fields } = resolveSchema(list.items);
  const key = list.keys.flatMap((name): [string, Json][] => {
    const value = Object.hasOwn(item, name) ? item[name] : own(fields, name)?.default;
    return value === undefined ? [] : [[name, value]];
  });
  return key.length > 0 ? encodeStep({ key: Object.fromEntries(key) }) : undefined;
}

/** The parts of a granular value, in order. Undefined for a leaf, null included. */
export function partsOf(value: Json | undefined, schema: Schema): Part[] | undefined {
  if (isObject(value) && !schema.atomic && !schema.type && !schema.items)
    return Object.entries(value).map(([name, field]) => ({ step: encodeStep(name), value: field }));
  if (!isList(value) || !isGranularList(schema)) return undefined;
  // After a schema change, a live item may lack its key. Its whole value then serves as the key.
  return value.map((item) => ({ step: itemStep(item, schema) ?? encodeStep({ member: item }), value: item }));
}

/** Groups values by step. An Update can leave several items with one key in a built-in kind. */
export function groupParts(parts: readonly Part[] = []): Map<string, Json[]> {
  const groups = new Map<string, Json[]>();
  for (const { step, value } of parts) remember(groups, step, () => []).push(value);
  return groups;
}

/** The inverse of `partsOf`. */
export function assemble(parts: readonly Part[], schema: Schema): Json {
  if (schema.items) return parts.map(({ value }) => value);
  return Object.fromEntries(parts.map(({ step, value }) => [step.slice(2), value]));
}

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
