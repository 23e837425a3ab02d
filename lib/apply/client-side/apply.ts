import { equal, isList, type Json, type JsonObject, objectAt } from "../../base/json.ts";
import { applyMergePatch } from "../../base/merge-patch.ts";
import type { Kind } from "../../kube/catalog.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { LAST_APPLIED, withoutLastApplied } from "../../secrets/secret.ts";
import { lastAppliedText } from "../merge/last-applied.ts";
import { withMetadata } from "../merge/storage.ts";
import { applyPatch } from "./apply-patch.ts";
import { makePatch } from "./make-patch.ts";
import { makeMergePatch } from "./merge-patch.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;

/**
 * The live object after `kubectl apply` has patched it, before defaults and without the last-applied annotation.
 * Undefined if the patch is empty, so that no request is sent. Throws a Failure if no patch can do it.
 */
export function applyClientSide(
  manifest: JsonObject,
  { live, lastApplied }: { readonly live: JsonObject; readonly lastApplied?: JsonObject },
  kind: Kind,
): JsonObject | undefined {
  const sides = {
    lastApplied: asRecorded(lastApplied ?? {}),
    manifest: asRecorded(manifest),
    live: asRecorded(live),
  };
  const isRecorded = equal(sides.lastApplied, sides.manifest);
  if (kind.origin !== "built-in") {
    const patch = makeMergePatch(sides);
    return isRecorded && equal(patch, {}) ? undefined : objectAt(applyMergePatch(sides.live, patch));
  }
  const patch = makePatch(sides, kind.schema);
  if (patch) return objectAt(applyPatch(sides.live, patch, resolveSchema(kind.schema)));
  return isRecorded ? undefined : sides.live;
}

/** kubectl's record of a manifest always has `annotations`, so other writers' annotations never go with that map. */
function asRecorded(object: JsonObject): JsonObject {
  const annotations = objectAt(withoutLastApplied(objectAt(object, "metadata")), "annotations");
  return withMetadata(object, { annotations });
}

/**
 * Why the server refuses the copy of the manifest that a client-side apply adds to the annotations, if it does.
 * `result` is the object that would hold the copy.
 */
export function whyTooLarge(manifest: JsonObject, result: JsonObject): string | undefined {
  const others = objectAt(asRecorded(result), "metadata", "annotations");
  if (mostBytesOf(manifest) + mostBytesOf(others) < MAX_ANNOTATION_BYTES - 1024) return undefined;
  const texts = [...Object.entries(others).flat(), LAST_APPLIED, lastAppliedText(asRecorded(manifest))];
  const bytes = texts.reduce<number>((sum, text) => sum + Buffer.byteLength(`${text}`), 0);
  if (bytes <= MAX_ANNOTATION_BYTES) return undefined;
  return "client-side apply copies the manifest into an annotation, and this one is too large for the 256 KiB that annotations may take; use the sync option ServerSideApply=true";
}

/** An upper bound of a value's size as JSON, which is much cheaper than the text. An escaped character takes six bytes. */
function mostBytesOf(value: Json): number {
  if (typeof value === "string") return 6 * value.length + 3;
  if (typeof value !== "object" || value === null) return 32;
  let bytes = 3;
  if (isList(value)) for (const item of value) bytes += mostBytesOf(item);
  else for (const name in value) bytes += mostBytesOf(name) + mostBytesOf(value[name] ?? null);
  return bytes;
}
