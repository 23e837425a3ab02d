import { INPUTS_ANNOTATION } from "../apply/difference/unknown-fields.ts";
import { digest } from "../base/digest.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { ObjectReference } from "../kube/identity.ts";
import { annotation, type Manifest } from "../kube/manifest.ts";

// Inputs are stored with their render, so later releases must read these shapes. Paths are kept as they were written.

export const OUTPUTS_ANNOTATION = "driftgate.io/data-outputs";
export { INPUTS_ANNOTATION };
/** A write that gives this annotation a new value asks for the consumer's inputs to be filled in again. */
export const REFILL_ANNOTATION = "driftgate.io/refill";

export type Condition = {
  readonly op: "eq" | "notEq" | "notEmpty";
  readonly fieldPath: string;
  readonly value?: Json;
  /** Without a `value`: where the same object has the expected one. */
  readonly valueFrom?: string;
};

/** The options of an operation of an `inputStore` or `outputStore`. */
export type Operation = {
  readonly op: "add" | "replace" | "delete";
  /** A path inside the JSON that the field holds as text. */
  readonly toDataPath?: string;
  /** Written in place of a value from the source. */
  readonly value?: Json;
};

/** One value that an object (the consumer) takes from another object of its application (the source), or waits for. */
export type Input = {
  /** The output's name, or `store <name>` for an `inputStore`. */
  readonly output: string;
  readonly from: ObjectReference;
  readonly fieldPath?: string;
  /** Conditions on the live source. */
  readonly conditions: readonly Condition[];
  /** Conditions on the live consumer. They block its updates, but not its creation. */
  readonly gates?: readonly Condition[];
  readonly toFieldPaths: readonly string[];
  readonly mergeKeys?: readonly string[];
  readonly operation?: Operation;
  /**
   * An `outputStore` writes this input into a store that is in Git. The store is applied without waiting for the value,
   * since the producer may need the store first.
   */
  readonly optional?: true;
  /** The source is a Secret, or an object that a Secret's value flows into. The value is never stored or shown. */
  readonly secret?: true;
  /** The value derives from a Secret in Git. It is stored, like the manifest that holds it, but never shown. */
  readonly derived?: true;
};

export type Consumer = { readonly manifest: Manifest; readonly inputs?: readonly Input[] };

/** A digest of an object's inputs annotation. */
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
