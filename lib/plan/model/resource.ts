import type { DifferenceType, ForcedReplacement } from "../../apply/difference/difference.ts";
import type { FieldPath, PointerPath } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";

// What a plan says of one object. It is stored and printed as it is, so it never holds a secret value.

export type Action = "create" | "update" | "replace" | "may-replace" | "delete" | "same";

export type Change = {
  /** For people, as `formatPath` writes it. */
  readonly path: string;
  readonly steps: FieldPath;
  readonly type: DifferenceType;
  /** Absent for a secret, an unknown, or a text that has `lines`. For a reorder, the items' keys. */
  readonly old?: Json;
  readonly new?: Json;
  /** Where the nearest list item on the path stands in each manifest. */
  readonly oldIndex?: number;
  readonly newIndex?: number;
  readonly secret?: true;
  /** The new value is not known until these are met, such as `Database shop/orders is ready`. */
  readonly waitsFor?: readonly string[];
  /** The hunks of a multi-line text. Each line starts with `@@`, a space, `+` or `-`. */
  readonly lines?: readonly string[];
  /** Set if the API server refuses this change, or may. */
  readonly forces?: ForcedReplacement;
};

export type Replacement = {
  /** `recreates` takes the sync option `Force=true` on the object. */
  readonly sync: "fails" | "recreates";
  /** What gets it through, if the sync fails. */
  readonly remedy?: string;
};

/** What becomes of an object that leaves its application. `reason` completes the sentence. */
export type Removal = { readonly fate: "pruned" | "left" | "moved"; readonly reason: string };

export type Resource = {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  /** For an object with only a `generateName`, that prefix. */
  readonly name: string;
  readonly action: Action;
  readonly changes: readonly Change[];
  readonly file?: string;
  /** For an object that is in no file of the change: why the sync acts on it. */
  readonly cause?: string;
  /** A hook's phases. It is made anew each time, so it is never replaced. */
  readonly hook?: readonly string[];
  readonly replacement?: Replacement;
  /** Why the sync fails at this object, where making the object anew would not help. */
  readonly refusal?: string;
  /** Set if the refusal holds only under a condition that Git cannot settle, such as `the Namespace is missing`. */
  readonly refusedIf?: string;
  readonly removal?: Removal;
  /** What is lost if the object is deleted or recreated. */
  readonly dataAtRisk?: string;
  /** The application that had it before. */
  readonly movedFrom?: string;
  /** The paths that differ on every render, and so are not compared. */
  readonly unstable?: readonly string[];
  /** The paths, in either manifest, whose values derive from a Secret. */
  readonly sensitive?: readonly PointerPath[];
  readonly warnings?: readonly string[];
};

/** Whether it can take something away that is running. */
export function isDestructive({ action, hook, removal }: Resource): boolean {
  if (action === "delete") return removal ? removal.fate === "pruned" : !hook;
  return action === "replace" || action === "may-replace";
}

export function failsSync({ action, refusal, refusedIf, replacement }: Resource): boolean {
  return (!!refusal && !refusedIf) || (action === "replace" && replacement?.sync === "fails");
}
