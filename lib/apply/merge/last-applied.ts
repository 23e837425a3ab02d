import {
  at,
  canonicalJson,
  type Json,
  type JsonObject,
  objectAt,
  parseClusterJson,
  without,
} from "../../base/json.ts";
import { annotation } from "../../kube/manifest.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import { checkTypes } from "./check.ts";
import { compare } from "./compare.ts";
import { difference, type FieldSet, NOTHING, union } from "./field-set.ts";
import { escapeAsGo } from "./fields-v1.ts";
import { withMetadata } from "./storage.ts";
import { toFieldSet } from "./to-field-set.ts";

/** The server waives conflicts for this manager alone, to ease the move from client-side apply. */
export const KUBECTL = "kubectl";

/** The fields that still have the values of the last client-side apply. */
export function unchangedSinceLastApplied(live: JsonObject, schema: Schema): FieldSet {
  let applied: Json;
  try {
    applied = parseClusterJson(annotation(live, LAST_APPLIED) ?? "");
  } catch {
    // The server too waives nothing without a readable annotation.
    return NOTHING;
  }
  if (at(applied, "apiVersion") !== live.apiVersion || checkTypes(applied, schema).length > 0) return NOTHING;
  const { written, removed } = compare(applied, live, schema);
  return difference(toFieldSet(applied, schema), union(written, removed));
}

export function refreshLastApplied(object: JsonObject, config: JsonObject): JsonObject {
  if (!annotation(object, LAST_APPLIED)) return object;
  const annotationsOf = (source: JsonObject) => objectAt(source, "metadata", "annotations");
  const recorded = annotation(config, LAST_APPLIED)
    ? withMetadata(config, { annotations: without(annotationsOf(config), [LAST_APPLIED]) })
    : config;
  const text = escapeAsGo(canonicalJson(recorded));
  return withMetadata(object, { annotations: { ...annotationsOf(object), [LAST_APPLIED]: `${text}\n` } });
}
