import type { DifferenceType, ForcedReplacement, ItemName } from "../../apply/difference/difference.ts";
import type { FieldPath, PointerPath } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { SchemaSummary } from "./schema-summary.ts";

// What a plan says of one object. It is stored and printed as it is, so it never holds a secret value.

/** What a sync does to an object. `replace` means that the API server refuses the change as an update, and `may-replace` that it may. */
export type Action = "create" | "update" | "replace" | "may-replace" | "delete" | "same";

/** The change of one field. */
export type Change = {
  /** For people, as in `spec.containers[name="web"].image`. */
  readonly path: string;
  /** An index is that of the new list, or of the old list for an item that is removed. */
  readonly steps: FieldPath;
  /** Where the old value stands in the old manifest, if an index on its path has shifted. */
  readonly oldSteps?: FieldPath;
  /** For people: which items the indices among `steps` stand for. */
  readonly itemNames?: readonly ItemName[];
  readonly type: DifferenceType;
  /**
   * Absent for a secret, an unknown, or a text that has `lines`. For the reorder of a set or keyed list, the items' keys.
   * The reorder of one item in an atomic list has no `old`, and has the item as `new` only if it has no name.
   */
  readonly old?: Json;
  /** The counterpart of `old`. Absent too for a field that is removed. */
  readonly new?: Json;
  /** Where the nearest list item on the path stands in each manifest. */
  readonly oldIndex?: number;
  readonly newIndex?: number;
  /** The value is a Secret's, or derives from one, and is left out. */
  readonly secret?: true;
  /** The new value is not known until these are met, such as `Database shop/orders is ready`. */
  readonly waitsFor?: readonly string[];
  /** The hunks of a multi-line text. Each line starts with `@@`, a space, `+` or `-`. */
  readonly lines?: readonly string[];
  /** For a text that has `lines`: only one side ends in a line break. That side has an empty last line. */
  readonly finalNewline?: "added" | "removed";
  /** Inside a YAML text: the values that are texts here, but stand there without quotes, as `1.10`, `0644` and `on` do. */
  readonly unquoted?: readonly ("old" | "new")[];
  /** Set if the text is JSON or YAML on both sides. */
  readonly embedded?: Embedded;
  /** Set if the API server refuses this change, or may. */
  readonly forces?: ForcedReplacement;
  /** Set if it only points to the new names of objects with `supersedes`, such as `ConfigMap settings`. */
  readonly follows?: readonly string[];
};

/** The comparison by field of the JSON or YAML inside a text. */
export type Embedded = {
  readonly format: "json" | "yaml";
  /** Their paths start inside the text. Several YAML documents count as a list. */
  readonly changes: readonly Change[];
  /** What differs besides those fields. `quotes` and `anchors` may change what a program reads, as with `"NO"` and `NO`. */
  readonly besides: readonly ("comments" | "quotes" | "anchors" | "key order" | "formatting")[];
};

/** What the sync does with a change that only a new object can have. */
export type Replacement = {
  /** `recreates` takes the sync option `Force=true` on the object. */
  readonly sync: "fails" | "recreates";
  /** What gets it through, if the sync fails. */
  readonly remedy?: string;
  /** As in a `Removal`. */
  readonly ifPrunedBy?: string;
};

/** What becomes of an object that leaves its application. `reason` completes the sentence. */
export type Removal = {
  readonly fate: "pruned" | "left" | "moved";
  readonly reason: string;
  /** It is `left` only until somebody syncs with prune. */
  readonly awaitsPrune?: true;
  /** Another application takes it, and it is deleted only if its old application acts first. */
  readonly racesMove?: true;
  /** It is deleted only if whatever applies this top prunes, which Git does not tell. */
  readonly ifPrunedBy?: string;
};

/** A ConfigMap or Secret whose name ends with a hash of its content is created anew by each edit. */
export type Superseded = {
  /** The name of the object that the same plan lists as a `delete`. */
  readonly name: string;
  /** Both names without their hashes. */
  readonly baseName: string;
  /** From the old object to the new one. */
  readonly changes: readonly Change[];
};

/** What the change does to one object. */
export type Resource = {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  /** For an object with only a `generateName`, that prefix. */
  readonly name: string;
  readonly action: Action;
  readonly changes: readonly Change[];
  /** The file that defines it, if that is known. */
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
  /** On a `create`: the object of which this is an edited version. */
  readonly supersedes?: Superseded;
  /** On a `delete`: the name of the `create` that `supersedes` it. */
  readonly supersededBy?: string;
  /** For a CRD whose versions change: what those of its `changes` mean. */
  readonly schema?: SchemaSummary;
  /** The paths that differ on every render, and so are not compared. */
  readonly unstable?: readonly string[];
  /** The paths, in either manifest, whose values derive from a Secret. */
  readonly sensitive?: readonly PointerPath[];
  readonly warnings?: readonly string[];
};

/** Whether the sync deletes an object that leaves Git. */
export function isPruned({ action, hook, removal }: Resource): boolean {
  return action === "delete" && (removal ? removal.fate === "pruned" : !hook);
}

/** Whether it can take something away that is running. A sync that fails at a refused update leaves the object as it is. */
export function isDestructive(resource: Resource): boolean {
  const { action, replacement, supersededBy } = resource;
  if (action === "delete") return !supersededBy && isPruned(resource);
  return (action === "replace" || action === "may-replace") && replacement?.sync !== "fails";
}

/** Whether only a replacement can make the change, and the sync does not replace the object. */
export function isBlocked({ action, replacement }: Resource): boolean {
  return action === "replace" && replacement?.sync === "fails";
}

export function failsSync(resource: Resource): boolean {
  return (!!resource.refusal && !resource.refusedIf) || isBlocked(resource);
}

/**
 * The resources as a reader thinks of them: each `create` that supersedes a `delete` is one `update`, under its base name.
 * That update keeps `supersedes`, and has the old object's `removal`.
 */
export function withEditsJoined(resources: readonly Resource[]): Resource[] {
  const removals = new Map(
    resources.flatMap(({ supersededBy: name, removal, ...type }) =>
      name ? [[objectKey({ ...type, name }), removal]] : [],
    ),
  );
  return resources.flatMap((resource): Resource | [] => {
    const { action, supersedes, supersededBy } = resource;
    if (supersededBy) return [];
    if (!supersedes || action !== "create") return resource;
    const removal = removals.get(objectKey(resource));
    const { baseName: name, changes } = supersedes;
    return { ...resource, action: "update", name, changes, ...(removal && { removal }) };
  });
}
