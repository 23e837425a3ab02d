import { type JsonObject, objectAt } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { applyClientSide } from "../client-side/apply.ts";
import { afterReconcile } from "../client-side/auth-reconcile.ts";
import { mergeConfig } from "../merge/apply.ts";
import { NOTHING, union } from "../merge/field-set.ts";
import { overlay } from "../merge/overlay.ts";
import { isApply, sortManagers } from "../merge/owners.ts";
import { toFieldSet } from "../merge/structure.ts";
import type { WrittenManifest } from "../write-options.ts";
import type { Prior } from "./prior.ts";

/**
 * The whole object that the server is left to default and check, once the manifest has been sent over `prior`.
 * Undefined if no request is sent. Throws a Failure if a client-side apply can make no patch.
 */
export function sendOver(
  prior: Prior,
  next: WrittenManifest,
  earlier?: WrittenManifest,
): JsonObject | undefined {
  const { manifest, kind, method } = next;
  if (method === "replace") return manifest;
  if (method === "server-side") return applyServerSide(prior, next, earlier);
  const live = afterReconcile(manifest, prior.object);
  const patched = applyClientSide(manifest, { live, lastApplied: prior.lastApplied }, kind);
  return patched ?? (live.aggregationRule === prior.object.aggregationRule ? undefined : live);
}

/** If `managedFields` shows no server-side applier, the applier is taken to own what the earlier manifest applied. */
function applyServerSide(
  { stored, entries }: Prior,
  { manifest, kind }: WrittenManifest,
  earlier?: WrittenManifest,
): JsonObject {
  const schema = resolveSchema(kind.schema);
  const { applier, others } = sortManagers(entries, earlier?.manifest, false);
  const recorded = applier.filter(isApply).map(({ fields }) => fields);
  const assumed = () =>
    earlier && earlier.method !== "replace" ? toFieldSet(earlier.manifest, schema) : NOTHING;
  const owners =
    recorded.length > 0 ? { previous: recorded.reduce(union), others } : { previous: assumed(), others: [] };
  const { result } = mergeConfig(stored, manifest, owners, { kind });
  // Pruning turns an emptied map into null, but `refusalOfEmptied` needs the map as the manifest writes it.
  return kind.origin === "built-in" ? result : objectAt(overlay(result, manifest, schema));
}
