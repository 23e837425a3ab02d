import { isList, isObject, type Json, type JsonObject, setOwn, without } from "../../base/json.ts";
import type { Kind } from "../catalog.ts";
import { SERVER_METADATA } from "../manifest.ts";
import { fieldSchema, type Schema } from "../schema/schema.ts";
import { normaliseBuiltin, type UnknownFields } from "./builtin.ts";

const CLUSTER_BOOKKEEPING = [
  ...SERVER_METADATA,
  "managedFields",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
];
const NAMESPACED_BOOKKEEPING = CLUSTER_BOOKKEEPING.filter((field) => field !== "namespace");

/** The whole object as the server decodes and defaults it. */
export function normalise(object: JsonObject, { schema }: Kind, unknown: UnknownFields = "drop"): JsonObject {
  const stored = schema.ref
    ? normaliseBuiltin(object, schema.ref, unknown)
    : pruned(withDefaults(object, schema), schema);
  return isObject(stored) ? stored : object;
}

/**
 * The object as the API server stores it, without status and server-written metadata. Two manifests mean
 * the same if their results are equal. A built-in's unknown fields stay, since a newer server may know them.
 */
export function asStored(manifest: JsonObject, kind: Kind): JsonObject {
  const written = isObject(manifest.metadata)
    ? {
        ...manifest,
        metadata: without(manifest.metadata, kind.namespaced ? NAMESPACED_BOOKKEEPING : CLUSTER_BOOKKEEPING),
      }
    : manifest;
  const stored = normalise(written, kind, "keep");
  // Without the subresource, a custom resource's status is a field like any other.
  return kind.origin === "crd" && !kind.statusSubresource ? stored : without(stored, ["status"]);
}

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
