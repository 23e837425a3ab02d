import type { PointerPath } from "../../base/field-path.ts";
import { at, type Json, type JsonObject, objectAt, own, without } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import { SERVER_METADATA, UNOWNED_METADATA } from "../../kube/manifest.ts";
import { blankBuiltin } from "../../kube/normalise/builtin.ts";
import { encodePath, type FieldSet, fromPaths } from "./field-set.ts";

/** The API endpoint of a write: a kind's main resource, or its status. */
export type Endpoint = { readonly kind: Kind; readonly subresource?: "status" };

const named = (paths: readonly PointerPath[]) => fromPaths(paths.map(encodePath));

export const NEVER_RECORDED = named([
  ["apiVersion"],
  ["kind"],
  ["metadata"],
  ...UNOWNED_METADATA.map((field) => ["metadata", field]),
]);

export function withMetadata(object: JsonObject, fields: JsonObject): JsonObject {
  return { ...object, metadata: { ...objectAt(object, "metadata"), ...fields } };
}

export function withoutEntries(object: JsonObject): JsonObject {
  return { ...object, metadata: without(objectAt(object, "metadata"), ["managedFields"]) };
}

/** What a creation starts from. */
export function blankObject({ origin, schema }: Kind): JsonObject {
  return origin === "built-in" ? blankBuiltin(schema) : {};
}

/** The subtrees where a write takes no ownership and meets no conflict. */
export function ignoredAt({ kind, subresource }: Endpoint): FieldSet {
  if (!subresource) return named(kind.statusSubresource ? [["status"]] : []);
  return named(kind.origin === "built-in" ? [["spec"], ["metadata", "labels"]] : [["spec"]]);
}

/** Restores the fields that a write to this endpoint cannot change, such as `status` on the main resource. */
export function confine(written: JsonObject, live: JsonObject | undefined, endpoint: Endpoint): JsonObject {
  if (endpoint.subresource) return withStatusOf(written, live ?? {});
  const kept = SERVER_METADATA.flatMap((field): [string, Json][] => {
    const value = at(live, "metadata", field);
    return value === undefined ? [] : [[field, value]];
  });
  const object = withMetadata(written, Object.fromEntries(kept));
  return endpoint.kind.statusSubresource ? withStatusOf(live, object) : object;
}

function withStatusOf(source: JsonObject | undefined, object: JsonObject): JsonObject {
  const status = own(source, "status");
  return status === undefined ? without(object, ["status"]) : { ...object, status };
}
