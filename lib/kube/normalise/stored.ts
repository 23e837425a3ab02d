import { isObject, type JsonObject, without } from "../../base/json.ts";
import type { Kind } from "../catalog.ts";
import { SERVER_METADATA } from "../manifest.ts";
import { normaliseBuiltin, type UnknownFields } from "./builtin.ts";
import { pruned, withDefaults } from "./custom.ts";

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
