import { type Json, own } from "../../base/json.ts";

/** What merging and comparing need from an OpenAPI schema. `{}` says nothing: values type themselves. */
export type Schema = {
  /** A named built-in type. Properties beside it win over that type's. */
  readonly ref?: string;
  readonly type?: "string" | "integer" | "number" | "boolean" | "bytes" | "quantity" | "int-or-string";
  readonly fields?: Readonly<Record<string, Schema>>;
  /** The schema of keys that `fields` does not name. */
  readonly values?: Schema;
  readonly items?: Schema;
  /** A list is atomic, unless it is a set or has `keys`. */
  readonly set?: true;
  readonly keys?: readonly string[];
  /** How a strategic merge patch, which client-side apply sends, treats a built-in field. */
  readonly patch?: readonly PatchStrategy[];
  /** The one field by which such a patch pairs a list's items. `keys` may name more, such as a port's protocol. */
  readonly patchKey?: string;
  /** An object that is replaced and owned whole. */
  readonly atomic?: boolean;
  /** An object with neither `fields` nor `values`. */
  readonly object?: true;
  /** An apply may hold keys that `fields` does not name. */
  readonly open?: true;
  /** A custom resource stores such keys. */
  readonly preserve?: true;
  readonly nullable?: true;
  readonly required?: readonly string[];
  readonly default?: Json;
  /** What the server does with a zero value: drops it (`omitted`), may default it (`unset`), or stores it (`kept`). */
  readonly zero?: "omitted" | "unset" | "kept";
  /** The entry of `COMPLETIONS` that this struct goes through. */
  readonly completion?: string;
  /** Only a custom kind has these. */
  readonly limits?: Limits;
  readonly transitions?: readonly TransitionRule[];
  /** How a transition rule reads this string. Set only at or below a transition rule. */
  readonly format?: "date" | "date-time" | "duration";
};

/**
 * - `merge`: the list is patched item by item. Any other list is replaced.
 * - `retainKeys`: the object, or each item of the list, loses the fields that the manifest lacks.
 * - `replace`: the object is replaced.
 */
export type PatchStrategy = "merge" | "retainKeys" | "replace";

/** The keywords of OpenAPI that narrow a value of the right type. */
export type Limits = {
  readonly enum?: readonly Json[];
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly exclusiveMinimum?: boolean;
  readonly exclusiveMaximum?: boolean;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
};

/** A CRD's validation rule that compares a value with its predecessor. */
export type TransitionRule = {
  readonly rule: string;
  readonly message?: string;
  /** `optionalOldSelf`: the rule also runs where there is no old value. */
  readonly optional?: true;
};

export function fieldSchema(schema: Schema, name: string): Schema | undefined {
  return own(schema.fields, name) ?? schema.values;
}

export type KindInfo = { readonly plural: string; readonly namespaced: boolean; readonly schema: Schema };
