import { at, equal, isObject, type Json, listAt, textAt, without } from "../../base/json.ts";
import { quantityAmount } from "../../kube/quantity.ts";
import { holdsUnknown, isUnknown } from "../difference/unknown.ts";
import type { ChangedLeaf, ObjectUpdate } from "./rules.ts";

// The longer conditions of the rules in `immutable-fields.ts`.

/** Turns "refused" into undefined ("may be refused") if any of `inputs` holds an unknown. */
const unlessUnknown = (isAccepted: boolean, ...inputs: (Json | undefined)[]) =>
  isAccepted || (inputs.some(holdsUnknown) ? undefined : false);

export function isUnstartedJob({ before, live }: ObjectUpdate): boolean {
  return at(before, "spec", "suspend") === true && !at(live, "status", "startTime");
}

export function followsParallelism({ next }: ChangedLeaf, { after }: ObjectUpdate): boolean | undefined {
  const parallelism = at(after, "spec", "parallelism");
  return unlessUnknown(next === parallelism, parallelism);
}

export function isGated({ before }: ObjectUpdate): boolean {
  return listAt(before, "spec", "schedulingGates").length > 0;
}

export function keepsTolerations(_: ChangedLeaf, { before, after }: ObjectUpdate): boolean | undefined {
  const of = (pod: Json) =>
    listAt(pod, "spec", "tolerations").map((item) =>
      isObject(item) ? without(item, ["tolerationSeconds"]) : item,
    );
  const kept = of(after);
  return unlessUnknown(
    of(before).every((old) => kept.some((toleration) => equal(old, toleration))),
    kept,
  );
}

export function addsNoGate(_: ChangedLeaf, { before, after }: ObjectUpdate): boolean {
  const had = listAt(before, "spec", "schedulingGates");
  return listAt(after, "spec", "schedulingGates").every((gate) => had.some((old) => equal(old, gate)));
}

/** Once a pod has required node selector terms, the only change allowed is to add expressions to a term. */
export function narrowsAffinity({ path }: ChangedLeaf, { before, after }: ObjectUpdate): boolean | undefined {
  const required = "requiredDuringSchedulingIgnoredDuringExecution";
  const termsOf = (pod: Json) =>
    listAt(pod, "spec", "affinity", "nodeAffinity", required, "nodeSelectorTerms");
  const old = termsOf(before);
  const next = termsOf(after);
  if (!path.includes(required) || old.length === 0) return true;
  const isKept = (term: Json, t: number) =>
    ["matchExpressions", "matchFields"].every((field) =>
      listAt(term, field).every((expression, e) => equal(expression, listAt(next[t], field)[e])),
    );
  return unlessUnknown(old.length === next.length && old.every(isKept), next);
}

/** The other source fields, such as `configMap`, of each volume that had an `emptyDir` and still has it. */
export function rivalsOfEmptyDir({ before, after }: ObjectUpdate, volumes: readonly string[]): string[] {
  const namesOfEmpty = listAt(before, ...volumes).flatMap((volume) =>
    at(volume, "emptyDir") ? [at(volume, "name")] : [],
  );
  return listAt(after, ...volumes).flatMap((volume) =>
    isObject(volume) && volume.emptyDir && namesOfEmpty.includes(volume.name)
      ? Object.keys(without(volume, ["name", "emptyDir"]))
      : [],
  );
}

export function isLowered({ old, next }: ChangedLeaf): boolean {
  return typeof next === "number" && (typeof old !== "number" || next <= old);
}

export function isBound({ live }: ObjectUpdate): boolean | undefined {
  return live && at(live, "status", "phase") === "Bound";
}

export function isResizable(
  { old = null, next = null }: ChangedLeaf,
  update: ObjectUpdate,
): boolean | undefined {
  const from = quantityAmount(old);
  const to = quantityAmount(next);
  if (from === undefined || to === undefined || isBound(update) === false) return false;
  if (to < from) {
    // A request can shrink only to take back an expansion that has not happened yet.
    const capacity = quantityAmount(at(update.live, "status", "capacity", "storage") ?? null);
    return capacity !== undefined && to > capacity;
  }
  const expands = classExpands(update);
  return expands && isBound(update);
}

function classExpands({ before, live, find }: ObjectUpdate): boolean | undefined {
  const name = textAt(live ?? before, "spec", "storageClassName");
  // Without the live claim, an absent class name may mean the cluster's default class.
  if (!name) return live || name === "" ? false : undefined;
  const found = find?.({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name } });
  return !found || isUnknown(found.allowVolumeExpansion) ? undefined : found.allowVolumeExpansion === true;
}

export function keepsStoredVersions(
  _: ChangedLeaf,
  { before, after, live }: ObjectUpdate,
): boolean | undefined {
  const storing = listAt(before, "spec", "versions").filter((version) => at(version, "storage") === true);
  const stored = live
    ? listAt(live, "status", "storedVersions")
    : storing.map((version) => at(version, "name"));
  const names = listAt(after, "spec", "versions").map((version) => at(version, "name") ?? version);
  return unlessUnknown(
    stored.every((name) => names.includes(name ?? null)),
    names,
  );
}

export function keepsScopes(_: ChangedLeaf, { before, after }: ObjectUpdate): boolean | undefined {
  const of = (quota: Json) => [...new Set(listAt(quota, "spec", "scopes"))].sort();
  return unlessUnknown(equal(of(before), of(after)), of(after));
}

/** The first address or family is immutable. A second can be added or removed. */
export function keepsPrimary(
  { path: [, field = ""] }: ChangedLeaf,
  { before, after }: ObjectUpdate,
): boolean {
  const [old] = listAt(before, "spec", field);
  const [next] = listAt(after, "spec", field);
  return old === undefined || next === undefined || old === next;
}
