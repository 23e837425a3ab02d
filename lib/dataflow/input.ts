import { digest } from "../base/digest.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { annotation, type Manifest } from "../kube/manifest.ts";
import type { ObjectReference } from "../kube/reference.ts";

// Inputs are stored with their render, so later releases must read these shapes. Paths are kept as they were written.

export const OUTPUTS_ANNOTATION = "driftgate.io/data-outputs";
export const INPUTS_ANNOTATION = "driftgate.io/data-inputs";

export type Condition = {
  readonly op: "eq" | "notEq" | "notEmpty";
  readonly fieldPath: string;
  readonly value?: Json;
  /** Without a `value`: where the same object has the expected one. */
  readonly valueFrom?: string;
};

/** What a store's operation does, beside taking a value to a field. */
export type Operation = {
  readonly op: "add" | "replace" | "delete";
  /** A path inside the JSON that the field holds as text. */
  readonly toDataPath?: string;
  /** Written in place of a value from the source. */
  readonly value?: Json;
};

/** One thing that an object takes from another of its application, or only waits for. */
export type Input = {
  /** The output's name, or words for a store. */
  readonly output: string;
  readonly from: ObjectReference;
  readonly fieldPath?: string;
  /** On the live source. */
  readonly conditions: readonly Condition[];
  /** On the live consumer. They hold up its updates, and not its creation. */
  readonly gates?: readonly Condition[];
  readonly toFieldPaths: readonly string[];
  readonly mergeKeys?: readonly string[];
  readonly operation?: Operation;
  /** An `outputStore` writes this. A store that Git has is applied without it, since its producer may need it first. */
  readonly optional?: true;
  /** It reads a Secret, or an object that a Secret's value flows into. Its value is never stored or shown. */
  readonly secret?: true;
  /** It reads a value that derives from a Secret in Git. That is stored like the manifest, and never shown. */
  readonly derived?: true;
};

export type Consumer = { readonly manifest: Manifest; readonly inputs?: readonly Input[] };

/** Stands for an object's inputs as they are written. */
export function declarationOf(object: JsonObject): string {
  return digest(annotation(object, INPUTS_ANNOTATION) ?? "");
}

/** An input with neither a path nor conditions is met at once, even if its source is absent. */
export function readsSource({ fieldPath, conditions }: Input): boolean {
  return fieldPath !== undefined || conditions.length > 0;
}

/** Whether no message may quote what an input reads. */
export function isHidden({ secret, derived }: Input): boolean {
  return !!(secret || derived);
}
