// The object that a write meets: as it was read from the cluster, or as the earlier manifest must have left it.

import { at, type JsonObject, objectAt, own } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import { allocatedPaths } from "../../kube/normalise/allocated.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { edit, fill } from "../../kube/schema/fill.ts";
import { withoutLastApplied } from "../../secrets/secret.ts";
import { createClientSide } from "../client-side/apply.ts";
import { unknown } from "../difference/unknown.ts";
import { lastAppliedIn } from "../merge/last-applied.ts";
import { type ManagedFieldsEntry, readEntries } from "../merge/managers.ts";
import { withImpliedAddressing } from "../update/service.ts";
import type { TypedManifest, WrittenManifest } from "../write-options.ts";
import { asCreated } from "./stored-by-kind.ts";

export type Prior = {
  /** The object as a client reads it. */
  readonly object: JsonObject;
  /** The same as `asStored` gives it, and without the last-applied annotation. */
  readonly stored: JsonObject;
  readonly lastApplied?: JsonObject;
  readonly entries: readonly ManagedFieldsEntry[];
};

/** The field that a controller sets soon after the creation, and that no write may then take away. */
const ASSIGNED: Readonly<Record<string, JsonObject>> = {
  "core.v1.PersistentVolumeClaim": { volumeName: unknown("the claim is bound") },
  "core.v1.Pod": { nodeName: unknown("the pod is scheduled") },
};

export function priorFromLive(live: JsonObject, kind: Kind): Prior {
  return {
    object: live,
    stored: asStored({ ...live, metadata: withoutLastApplied(objectAt(live, "metadata")) }, kind),
    lastApplied: lastAppliedIn(live),
    entries: readEntries(live).entries,
  };
}

/** What the server stores when the manifest creates its object. */
export function createdBy({ manifest, kind, method }: WrittenManifest): JsonObject {
  return asCreated(method === "client-side" ? createClientSide(manifest) : manifest, kind);
}

/** What `earlier` created, as the server reads it under the schema of `next`. */
export function priorFromEarlier(earlier: WrittenManifest, next: TypedManifest): Prior {
  const { manifest, kind } = next;
  const isMoved = earlier.manifest.apiVersion !== manifest.apiVersion;
  // A version that is no longer served is taken to have had the defaults of its successor.
  const isRetired = isMoved && earlier.kind.origin === "none" && kind.origin === "built-in";
  const created = createdBy(isRetired ? { ...earlier, kind } : earlier);
  const stored = isMoved || earlier.kind.schemaId === kind.schemaId ? created : asStored(created, kind);
  return {
    object: stored,
    stored,
    entries: [],
    ...(earlier.method === "client-side" && { lastApplied: earlier.manifest }),
  };
}

/**
 * Adds to a modelled object what the cluster chose for it, where the next write depends on that. A field that the write
 * names, such as `clusterIP`, gets its value from `live`. A replace meets the fields that controllers assign.
 */
export function withChoices(
  prior: Prior,
  next: WrittenManifest,
  fresh: JsonObject,
  live?: JsonObject,
): Prior {
  const { kind, method } = next;
  const pinned = allocatedPaths(kind).flatMap(([part, name = "", ...deeper]) => {
    // Admission adds its tolerations again on every write.
    const isChoice = part === "spec" && deeper.length === 0 && name !== "tolerations";
    return live && isChoice && at(next.manifest, "spec", name) !== undefined
      ? [[name, at(live, "spec", name)] as const]
      : [];
  });
  const assigned = method === "replace" && !live ? own(ASSIGNED, kind.schema.ref ?? "") : undefined;
  const chosen =
    pinned.length > 0 || assigned
      ? edit(prior.stored, "spec", (spec) => fill(spec, { ...assigned, ...Object.fromEntries(pinned) }))
      : prior.stored;
  const stored = kind.schema.ref === "core.v1.Service" ? withImpliedAddressing(chosen, fresh) : chosen;
  return { ...prior, object: stored, stored };
}
