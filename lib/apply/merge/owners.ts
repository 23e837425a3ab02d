import { childInManifest, type FieldPath } from "../../base/field-path.ts";
import { compareText, type Json } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { decodeStep, type FieldSet, isEmpty, subsetAt } from "./field-set.ts";
import type { ManagedFieldsEntry } from "./managers.ts";

/** An object's managers, split into the applier (Argo CD or driftgate) and the others. */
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
export function leavesIn(set: FieldSet, value: Json | undefined, path: FieldPath): FieldPath[] {
  if (value === undefined) return [];
  if (set.children.size === 0) return set.member ? [path] : [];
  return [...set.children].flatMap(([encoded, child]) => {
    const step = decodeStep(encoded);
    return leavesIn(child, childInManifest(value, step), [...path, step]);
  });
}

export function ownersAt(entries: readonly ManagedFieldsEntry[], path: FieldPath): ManagedFieldsEntry[] {
  return entries.filter(({ fields }) => !isEmpty(subsetAt(fields, path)));
}

/** Whether any manager owns a part of the value, which shows that the value is not atomic. */
export function isGranular(entries: readonly ManagedFieldsEntry[], path: FieldPath): boolean {
  return entries.some(({ fields }) => subsetAt(fields, path).children.size > 0);
}

export function namesOf(entries: readonly ManagedFieldsEntry[]): string {
  return [...new Set(entries.map(({ manager }) => manager || "an unnamed manager"))]
    .sort(compareText)
    .join(" and ");
}
