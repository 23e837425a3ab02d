import { at, type JsonObject } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { allocatedPaths } from "../../kube/normalise/allocated.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { edit, fill } from "../../kube/schema/fill.ts";
import { withImpliedAddressing, withKeptAllocations, withoutUnusedDefaults } from "./service.ts";
import { withStickyDefaults } from "./sticky.ts";

export type TypedManifest = { readonly manifest: Manifest; readonly kind: Kind };

/** How the new manifest reaches the server: merged into the old object, in its place, or as a new one. */
export type WriteMode = "apply" | "put" | "create";

export type PredictedUpdate = {
  /** What the server holds before and after the write. */
  readonly before: JsonObject;
  readonly after: JsonObject;
  /** What the server would hold if there had been no old object. */
  readonly fresh: JsonObject;
};

export function predictUpdate(
  old: TypedManifest,
  next: TypedManifest,
  write: WriteMode,
  live?: JsonObject,
): PredictedUpdate {
  const { manifest, kind } = next;
  const fresh = asStored(manifest, kind);
  const stored = asStored(old.manifest, old.kind);
  if (write === "create" || old.manifest.apiVersion !== manifest.apiVersion)
    return { before: stored, after: fresh, fresh };

  // The server reads a stored object under the CRD that it has now.
  const read = old.kind.schemaId === kind.schemaId ? stored : asStored(stored, kind);
  const isService = kind.schema.ref === "core.v1.Service";
  const lasting = isService ? withoutUnusedDefaults(read, fresh) : read;
  const merged =
    write === "apply"
      ? withStickyDefaults(
          { written: old.manifest, stored: lasting },
          { written: manifest, stored: fresh },
          kind.schema,
        )
      : manifest;
  const after = merged === manifest ? fresh : asStored(merged, kind);
  const before = live ? withLiveAllocations(read, fresh, live, kind) : read;
  if (isService)
    return { before: withImpliedAddressing(before, after), after: withKeptAllocations(before, after), fresh };
  if (kind.schema.ref === "core.v1.PersistentVolumeClaim") {
    const kept = write === "apply" ? withKeptSource(before, after) : after;
    return { before: withBothSources(before), after: withBothSources(kept), fresh: withBothSources(fresh) };
  }
  if (kind.schema.ref !== "core.v1.Pod") return { before, after, fresh };
  return { before: withPriority(before), after: withPriority(after), fresh: withPriority(fresh) };
}

/** What admission gives a pod that names no priority class. */
export function withPriority(pod: JsonObject): JsonObject {
  return edit(pod, "spec", (spec) =>
    spec.priorityClassName ? spec : fill(spec, { priority: 0, preemptionPolicy: "PreemptLowerPriority" }),
  );
}

/** If the new manifest sets a field that the cluster allocated, such as `clusterIP`, the live value is the old value. */
function withLiveAllocations(old: JsonObject, next: JsonObject, live: JsonObject, kind: Kind): JsonObject {
  const pinned = allocatedPaths(kind).flatMap(([part, name = "", ...deeper]) => {
    // Admission adds its tolerations again on every write.
    const isChoice = part === "spec" && deeper.length === 0 && name !== "tolerations";
    return isChoice && at(next, "spec", name) !== undefined ? [[name, at(live, "spec", name)] as const] : [];
  });
  return pinned.length > 0 ? edit(old, "spec", (spec) => fill(spec, Object.fromEntries(pinned))) : old;
}

const SOURCES = ["dataSource", "dataSourceRef"];

/** The server copies a PersistentVolumeClaim's `dataSource` and `dataSourceRef` to each other, except in a template. */
export function withBothSources(claim: JsonObject): JsonObject {
  const [source, reference] = SOURCES.map((name) => at(claim, "spec", name));
  if (source === undefined && reference === undefined) return claim;
  const isLocal = !at(reference, "namespace");
  return edit(claim, "spec", (spec) =>
    fill(spec, { dataSource: isLocal ? reference : undefined, dataSourceRef: source }),
  );
}

/** Dropping a source from the manifest has no effect: the applier does not own the server's copy, which restores it. */
function withKeptSource(old: JsonObject, next: JsonObject): JsonObject {
  const sourcesOf = (claim: JsonObject) => SOURCES.filter((name) => at(claim, "spec", name) !== undefined);
  const stored = withBothSources(old);
  const copy = sourcesOf(stored).find((name) => !sourcesOf(old).includes(name));
  if (!copy || sourcesOf(next).length > 0) return next;
  return edit(next, "spec", (spec) => fill(spec, { [copy]: at(stored, "spec", copy) }));
}
