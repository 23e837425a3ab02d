import { at, isList, isObject, type Json, type JsonObject, mapValues, objectAt } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { allocatedPaths, isAdmissionToleration } from "../../kube/normalise/allocated.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { edit, fill } from "../../kube/schema/fill.ts";
import { unknown } from "../difference/unknown.ts";
import { NOTHING, union } from "../merge/field-set.ts";
import { readEntries } from "../merge/managers.ts";
import { overlay } from "../merge/overlay.ts";
import { isApply, sortManagers } from "../merge/owners.ts";
import { prune } from "../merge/prune.ts";
import { toFieldSet } from "../merge/structure.ts";
import { withImpliedAddressing, withKeptAllocations, withoutUnusedDefaults } from "./service.ts";
import { withStickyDefaults } from "./sticky.ts";
import { isSecretAt } from "./written.ts";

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
function withPriority(pod: JsonObject): JsonObject {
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
function withBothSources(claim: JsonObject): JsonObject {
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

type Sides = Pick<PredictedUpdate, "before" | "after">;

/** What the server holds before and after a forced write of `next` over the live object. Never show it to users. */
export function predictOverLive(
  old: TypedManifest | undefined,
  next: TypedManifest,
  write: WriteMode,
  live: JsonObject,
): Sides {
  const { manifest, kind } = next;
  const base = old && asStored(old.manifest, old.kind);
  const isSecret = isSecretAt(manifest, ["data"]);
  const before = asStored(isSecret ? withMasksOf(base, live) : live, kind);
  const after = asStored(write === "apply" ? applied(old, next, before, live) : manifest, kind);
  if (isSecret) return { before, after: withDoubtedValues({ before, after }, base) };
  switch (kind.schema.ref) {
    case "core.v1.Service":
      return { before, after: withKeptAllocations(before, after) };
    case "core.v1.PersistentVolumeClaim":
      return { before: withBothSources(before), after: withBothSources(after) };
    case "core.v1.Pod":
      return { before: withPriority(before), after: withPriority(withAdmitted({ before, after })) };
    default:
      return { before, after };
  }
}

/** If `managedFields` shows no server-side applier, the applier is assumed to own the old manifest's fields. */
function applied(
  old: TypedManifest | undefined,
  next: TypedManifest,
  stored: JsonObject,
  live: JsonObject,
): JsonObject {
  const { manifest, kind } = next;
  const schema = resolveSchema(kind.schema);
  const { applier, others } = sortManagers(readEntries(live).entries, old?.manifest, false);
  const recorded = applier.filter(isApply).map(({ fields }) => fields);
  const owned = toFieldSet(manifest, schema);
  const owners =
    recorded.length > 0
      ? {
          previous: recorded.reduce(union),
          current: others.map(({ fields }) => fields).reduce(union, owned),
        }
      : { previous: old ? toFieldSet(old.manifest, schema) : NOTHING, current: owned };
  const merged = prune(overlay(stored, manifest, schema), owners, schema);
  // Pruning turns an emptied map into null, but `refusalOfEmptied` needs the map as the manifest writes it.
  const result = kind.origin === "crd" ? overlay(merged, manifest, schema) : merged;
  return isObject(result) ? result : manifest;
}

/** A live Secret's values cannot be compared with masks, so each is assumed to equal the old manifest's. */
function withMasksOf(base: JsonObject | undefined, live: JsonObject): JsonObject {
  return edit(live, "data", (data) => mapValues(data, (_, key) => at(base, "data", key) ?? ""));
}

/** Makes a key unknown if the cluster has it and the old manifest does not: it may hold the new value already. */
function withDoubtedValues({ before, after }: Sides, base: JsonObject | undefined): JsonObject {
  if (!isObject(after.data)) return after;
  const isDoubted = (value: Json, key: string) =>
    at(base, "data", key) === undefined && at(before, "data", key) === "" && value !== "";
  const data = mapValues(after.data, (value, key) => (isDoubted(value, key) ? unknown("a sync") : value));
  return { ...after, data };
}

/** Admission adds its tolerations again on every write. */
function withAdmitted({ before, after }: Sides): JsonObject {
  const had = at(before, "spec", "tolerations");
  const { tolerations: given = [] } = objectAt(after, "spec");
  if (!isList(had) || !isList(given)) return after;
  const isMissing = (item: Json) => !given.some((own) => at(own, "key") === at(item, "key"));
  const tolerations = [...given, ...had.filter(isAdmissionToleration).filter(isMissing)];
  return edit(after, "spec", (spec) => ({ ...spec, tolerations }));
}
