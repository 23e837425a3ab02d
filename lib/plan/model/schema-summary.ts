import type { Json } from "../../base/json.ts";

/** What one change to a CRD means for the objects of its kind. */
export type SchemaChange = {
  /**
   * `define-field` gives a schema to a field that could hold anything. `keyword` is any other change to a field, such as
   * its `type`, `enum` or `default`.
   */
  readonly type:
    | "add-version"
    | "remove-version"
    | "serve-version"
    | "unserve-version"
    | "add-field"
    | "define-field"
    | "remove-field"
    | "require-field"
    | "unrequire-field"
    | "keyword";
  readonly version: string;
  /** The field in an object, as in `["spec", "sources[]", "labels", "*"]`, and then the keyword, if one changes. */
  readonly steps: readonly string[];
  /** An object that was valid may now be refused, lose a field, or merge in another way. */
  readonly breaks?: true;
  /** The keyword's values. Each rule of `x-kubernetes-validations` that comes or goes is a change of its own. */
  readonly old?: Json;
  readonly new?: Json;
  readonly secret?: true;
};

/** A keyword that is written in another way, and means the same. */
export type Restatement = {
  /** `add` spells out the keyword's default, and `remove` leaves the default out. */
  readonly type: "add" | "remove" | "change";
  readonly keyword: string;
  readonly places: number;
};

/** The changes to a CRD's versions and their schemas. Of a field that is added or removed, only the top is listed. */
export type SchemaSummary = {
  /** The versions that both manifests have. */
  readonly versions: readonly string[];
  readonly changes: readonly SchemaChange[];
  /** How many descriptions, titles and examples change. */
  readonly descriptions: number;
  /** How many rules keep their expression, and report a failure in another way. */
  readonly messages?: number;
  readonly restated?: readonly Restatement[];
};

export function keywordOf({ type, steps }: SchemaChange): string | undefined {
  return type === "keyword" ? steps.at(-1) : undefined;
}

/** Empty for the whole object. */
export function fieldOf({ type, steps }: SchemaChange): readonly string[] {
  return type === "keyword" ? steps.slice(0, -1) : steps;
}
