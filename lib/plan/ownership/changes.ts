import { decodeStep, type FieldSet, subsetAt } from "../../apply/merge/field-set.ts";
import type { ManagedFieldsEntry } from "../../apply/merge/managers.ts";
import { isApply, isGranular, leavesIn, type Managers, namesOf } from "../../apply/merge/owners.ts";
import { childInManifest, type FieldPath, formatPath, valueInManifest } from "../../base/field-path.ts";
import { equal, type Json, stringifyJson } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import type { Change } from "../model/resource.ts";
import type { DriftedField } from "./live.ts";

// What an update does to the fields that other managers hold.

type OwnedUpdate = {
  readonly old?: Manifest;
  readonly next?: Manifest;
  readonly managers: Managers;
  readonly differing: readonly DriftedField[];
};

type OwnershipEffect = "taken" | "contested" | "stays" | "removed";
type OwnershipChange = {
  readonly effect: OwnershipEffect;
  readonly path: FieldPath;
  readonly entry: ManagedFieldsEntry;
};

const SENTENCES: Record<OwnershipEffect, (owners: string) => string> = {
  taken: (owners) => `is taken from ${owners}`,
  contested: (owners) => `is taken from ${owners}, unless the cluster has this value already`,
  stays: (owners) => `leaves Git but stays in the cluster, owned by ${owners}`,
  removed: (owners) => `is removed by client-side apply, though owned by ${owners}`,
};

const UNLESS_MIGRATED = ", unless the applier takes over that client-side apply first, as kubectl does";
const MAX_WARNINGS = 20;

/** Warnings for changed fields that other managers own. `explained` is a path that another warning covers. */
export function changeWarnings(
  changes: readonly Change[],
  update: OwnedUpdate,
  explained?: FieldPath,
): string[] {
  const byField = new Map<
    string,
    { effect: OwnershipEffect; field: string; entries: ManagedFieldsEntry[] }
  >();
  for (const { effect, path, entry } of changes.flatMap((change) => ownershipChangesOf(change, update))) {
    const field = formatPath(path);
    if (explained && field === formatPath(explained)) continue;
    const entries = byField.get(effect + field)?.entries ?? [];
    byField.set(effect + field, { effect, field, entries: [...entries, entry] });
  }
  const warnings = [...byField.values()].map(({ effect, field, entries }) => {
    const hedge = effect === "stays" && entries.every(isClientSideApply) ? UNLESS_MIGRATED : "";
    return `${field} ${SENTENCES[effect](namesOf(entries))}${hedge}`;
  });
  if (warnings.length <= MAX_WARNINGS + 1) return warnings;
  return [
    ...warnings.slice(0, MAX_WARNINGS),
    `${warnings.length - MAX_WARNINGS} more changed fields have other owners`,
  ];
}

export function asRemovalIfKept(change: Change, update: OwnedUpdate): Change {
  const { new: _default, ...removal } = change;
  const stays = ({ effect, path }: OwnershipChange) => effect === "stays" && formatPath(path) === change.path;
  return change.type === "change" && ownershipChangesOf(change, update).some(stays)
    ? { ...removal, type: "remove" }
    : change;
}

function isClientSideApply(entry: ManagedFieldsEntry): boolean {
  return !isApply(entry) && subsetAt(entry.fields, ["metadata", "annotations", LAST_APPLIED]).member;
}

function ownershipChangesOf({ steps, type, waitsFor }: Change, update: OwnedUpdate): OwnershipChange[] {
  const { old, next, managers } = update;
  const atom = atomicAncestor(steps, update);
  if (atom) return fieldsTaken(atom, update);
  if (type === "reorder") return [];
  // A dropped field with a default is planned as a change to that default.
  const isDropped =
    !waitsFor && valueInManifest(next, steps) === undefined && valueInManifest(old, steps) !== undefined;
  if (type !== "remove" && !isDropped) return fieldsTaken(steps, update);

  const { entries, applier, others, serverSide } = managers;
  const keepers = serverSide
    ? entries.filter((entry) => !(applier.includes(entry) && isApply(entry)))
    : others;
  return keepers.flatMap((entry) =>
    heldOf(subsetAt(entry.fields, steps), valueInManifest(old, steps), steps, entries).map((path) => ({
      effect: serverSide ? "stays" : "removed",
      path,
      entry,
    })),
  );
}

/** The list or map above `steps` that is owned whole, so that any edit inside it writes all of it. */
function atomicAncestor(
  steps: FieldPath,
  { old, managers: { entries } }: OwnedUpdate,
): FieldPath | undefined {
  const path = steps.map((_, length) => steps.slice(0, length)).find((above) => !isGranular(entries, above));
  if (!path || !entries.some(({ fields }) => subsetAt(fields, path).member)) return undefined;
  const value = valueInManifest(old, path);
  // An empty map has no parts to own, atomic or not.
  return value === undefined || equal(value, {}) ? undefined : path;
}

function fieldsTaken(steps: FieldPath, { old, next, managers, differing }: OwnedUpdate): OwnershipChange[] {
  return managers.others.flatMap((entry) =>
    // An unknown value is not in the manifest yet.
    leavesIn(subsetAt(entry.fields, steps), valueInManifest(next, steps) ?? null, steps).flatMap(
      (path): OwnershipChange[] => {
        if (isGranular(managers.entries, path) || isItemIdentity(path)) return [];
        const drifted = differing.find((difference) => formatPath(difference.path) === formatPath(path));
        const wanted = valueInManifest(next, path);
        if (wanted !== undefined && drifted?.live === stringifyJson(wanted)) return [];
        const isLiveKnown = drifted ? drifted.live !== undefined : valueInManifest(old, path) !== undefined;
        return [{ effect: isLiveKnown && wanted !== undefined ? "taken" : "contested", path, entry }];
      },
    ),
  );
}

/** A list key or set member has the same value for every writer, so it is shared and never taken over. */
function isItemIdentity(path: FieldPath): boolean {
  const parent = path.at(-2);
  const last = path.at(-1);
  if (typeof last === "object") return true;
  return typeof parent === "object" && "key" in parent && Object.hasOwn(parent.key, `${last}`);
}

/** The parts of a dropped value that `set` still owns. */
function heldOf(
  set: FieldSet,
  value: Json | undefined,
  path: FieldPath,
  entries: readonly ManagedFieldsEntry[],
): FieldPath[] {
  if (value === undefined) return [];
  // Removing a list item also removes what others own inside it, unless they own the item itself.
  if (typeof path.at(-1) === "object") return set.member ? [path] : [];
  if (set.children.size === 0) return set.member && !isGranular(entries, path) ? [path] : [];
  return [...set.children].flatMap(([encoded, child]) => {
    const step = decodeStep(encoded);
    return heldOf(child, childInManifest(value, step), [...path, step], entries);
  });
}
