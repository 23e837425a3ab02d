import { type Declared, type DeclaredBranch, isBranch } from "../apply/fields/declared.ts";
import {
  type DeclaredLeaf,
  matchesIgnoringExtras,
  matchesIgnoringZeros,
  matchesValue,
  sameMeaning,
} from "../apply/fields/leaf.ts";
import { decodeStep } from "../apply/merge/field-set.ts";
import { childAt, type FieldPath, type PathStep } from "../base/field-path.ts";
import { equal, type Json } from "../base/json.ts";
import type { SchemaOrigin } from "../kube/catalog.ts";

/** A declared field that a request takes away from Git's value. */
export type Drift = {
  readonly path: FieldPath;
  readonly declared: Declared;
  readonly removed: boolean;
};

type ReviewedChange = {
  /** Undefined when the object is being created. */
  readonly before: Json | undefined;
  readonly after: Json;
  readonly schema: SchemaOrigin;
};

/** By schema origin: whether a value may be Git's, given the server's changes that the schema does not describe. */
const AS_STORED = { "built-in": matchesIgnoringZeros, crd: matchesValue, none: matchesIgnoringExtras };

export function findDrift(declared: DeclaredBranch, { before, after, schema }: ReviewedChange): Drift[] {
  const creating = before === undefined;
  const holdsAsStored = AS_STORED[schema];

  function leafDrifts(leaf: DeclaredLeaf, old: Json | undefined, next: Json | undefined): boolean {
    if ((!creating && sameMeaning(leaf, old, next)) || matchesValue(leaf, next)) return false;
    if (!holdsAsStored(leaf, next)) return true;
    // Both values are as the server stores them. If the old value matched Git too, the user made this change.
    return !creating && holdsAsStored(leaf, old);
  }

  const drifts: Drift[] = [];
  // The walk reuses one path and copies it only for a drift, since most walks find none.
  const path: PathStep[] = [];

  function visit(node: Declared, old: Json | undefined, next: Json | undefined): void {
    if (!creating && equal(old, next)) return;
    if (isBranch(node) ? isRemoved(node, old, next) : leafDrifts(node, old, next)) {
      drifts.push({ path: [...path], declared: node, removed: next === undefined });
    } else if (isBranch(node)) {
      for (const encoded of Object.keys(node.fields)) {
        const step = decodeStep(encoded);
        path.push(step);
        visit(node.fields[encoded] as Declared, childAt(old, step), childAt(next, step));
        path.pop();
      }
    }
  }

  function isRemoved(node: DeclaredBranch, old: Json | undefined, next: Json | undefined): boolean {
    if (next !== undefined) return false;
    if (typeof path.at(-1) === "object") return true;
    // `emptyDir: {}` can be removed. `labels: {}` goes whenever its last label does, which is no drift.
    return equal(old, {}) && Object.keys(node.fields).length === 0;
  }

  visit(declared, before, after);
  return drifts;
}
