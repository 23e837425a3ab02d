import { isList, isObject, type Json, setOwn } from "../../base/json.ts";
import { fieldSchema, type Schema } from "../schema/schema.ts";
import { normaliseBuiltin } from "./builtin.ts";

/** A CRD's defaults fill absent fields, and nulls that are not allowed. */
export function withDefaults(given: Json, schema: Schema | undefined): Json {
  if (!schema) return given;
  const value = given === null && !schema.nullable ? (schema.default ?? null) : given;
  if (isList(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isObject(value)) return value;
  const filled: Record<string, Json> = {};
  for (const name of Object.keys(value))
    setOwn(filled, name, withDefaults(value[name] ?? null, fieldSchema(schema, name)));
  for (const name in schema.fields) {
    const field = schema.fields[name];
    if (field?.default !== undefined && !Object.hasOwn(value, name))
      setOwn(filled, name, withDefaults(field.default, field));
  }
  return filled;
}

/** Drops what a CRD prunes: unknown fields, and nulls that are not allowed. */
export function pruned(value: Json, schema: Schema, preserve = schema.preserve): Json {
  if (schema.ref) return normaliseBuiltin(value, schema.ref, "drop");
  if (isList(value)) return value.map((item) => pruned(item, schema.items ?? {}, preserve));
  if (!isObject(value)) return value;
  const kept: Record<string, Json> = {};
  for (const name of Object.keys(value)) {
    const child = value[name] ?? null;
    const field = fieldSchema(schema, name);
    if (!field) {
      if (preserve) setOwn(kept, name, child);
    } else if (child !== null || field.nullable) setOwn(kept, name, pruned(child, field));
  }
  return kept;
}
