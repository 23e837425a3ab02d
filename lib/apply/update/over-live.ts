import { at, isList, isObject, type Json, type JsonObject, mapValues, objectAt } from "../../base/json.ts";
import { isAdmissionToleration } from "../../kube/normalise/allocated.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { edit } from "../../kube/schema/fill.ts";
import { unknown } from "../difference/unknown.ts";
import { NOTHING, union } from "../merge/field-set.ts";
import { readEntries } from "../merge/managers.ts";
import { overlay } from "../merge/overlay.ts";
import { isApply, sortManagers } from "../merge/owners.ts";
import { prune } from "../merge/prune.ts";
import { toFieldSet } from "../merge/structure.ts";
import {
  type PredictedUpdate,
  type TypedManifest,
  type WriteMode,
  withBothSources,
  withPriority,
} from "./predict-update.ts";
import { withKeptAllocations } from "./service.ts";
import { isSecretAt } from "./written.ts";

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
