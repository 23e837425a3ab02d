import type { PathStep } from "../../base/field-path.ts";
import { compareText, equal, isList, isObject, type Json, own } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { decodeStep, encodeStep, follow } from "../fields/declared.ts";
import { childOf, type FieldSet, isEmpty, NOTHING } from "./field-set.ts";
import type { ManagedFieldsEntry } from "./managers.ts";

// Reads `managedFields` against a manifest, without a schema.

export type Steps = readonly PathStep[];

/** An object's managers, with the one that syncs it told from the rest. */
export type Managers = {
  readonly entries: readonly ManagedFieldsEntry[];
  readonly applier: readonly ManagedFieldsEntry[];
  readonly others: readonly ManagedFieldsEntry[];
  readonly serverSide: boolean;
};

const APPLIERS = ["argocd-controller", "argocd-application-controller", "driftgate"];

export function sortManagers(
  entries: readonly ManagedFieldsEntry[],
  old: Manifest | undefined,
  serverSideApply: boolean,
): Managers {
  const main = entries.filter(({ subresource }) => !subresource);
  const known = main.filter(({ manager }) => APPLIERS.includes(manager));
  const likeliest = known.length > 0 ? undefined : ownerOfMost(main, old);
  const applier = known.length > 0 ? known : main.filter(({ manager }) => manager === likeliest);
  return {
    entries,
    applier,
    others: entries.filter((entry) => !applier.includes(entry)),
    serverSide: serverSideApply || (applier.length > 0 && applier.every(isApply)),
  };
}

export function isApply({ operation }: ManagedFieldsEntry): boolean {
  return operation === "Apply";
}

function ownerOfMost(entries: readonly ManagedFieldsEntry[], old: Manifest | undefined): string | undefined {
  return entries
    .map(({ manager, fields }) => ({ manager, count: leavesIn(fields, old, []).length }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count || compareText(a.manager, b.manager))[0]?.manager;
}

/** The deepest paths of `set` that `value` has too. */
export function leavesIn(set: FieldSet, value: Json | undefined, path: Steps): Steps[] {
  if (value === undefined) return [];
  if (set.children.size === 0) return set.member ? [path] : [];
  return [...set.children].flatMap(([encoded, child]) => {
    const step = decodeStep(encoded);
    return leavesIn(child, stepInto(value, step), [...path, step]);
  });
}

export function valueAt(root: Json | undefined, path: Steps): Json | undefined {
  return path.reduce(stepInto, root);
}

export function stepInto(value: Json | undefined, step: PathStep): Json | undefined {
  if (typeof step === "number") return isList(value) ? value[step] : undefined;
  const found = follow(value, step);
  if (found !== undefined || typeof step === "string" || !("key" in step) || !isList(value)) return found;
  // A manifest may leave part of a key to its default, such as a port's protocol.
  const keys = Object.entries(step.key);
  return value.find(
    (item) => isObject(item) && keys.every(([name, key]) => equal(own(item, name) ?? key, key)),
  );
}

export function setAt(set: FieldSet, path: Steps): FieldSet {
  return path.reduce<FieldSet>(
    (node, step) => (typeof step === "number" ? NOTHING : childOf(node, encodeStep(step))),
    set,
  );
}

export function ownersAt(entries: readonly ManagedFieldsEntry[], path: Steps): ManagedFieldsEntry[] {
  return entries.filter(({ fields }) => !isEmpty(setAt(fields, path)));
}

/** Whether anybody owns a part of the value, which shows that it is not atomic. */
export function isGranular(entries: readonly ManagedFieldsEntry[], path: Steps): boolean {
  return entries.some(({ fields }) => setAt(fields, path).children.size > 0);
}

export function namesOf(entries: readonly ManagedFieldsEntry[]): string {
  return [...new Set(entries.map(({ manager }) => manager || "an unnamed manager"))]
    .sort(compareText)
    .join(" and ");
}
