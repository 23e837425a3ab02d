import { own } from "../../base/json.ts";
import { encodeStep, type FieldsV1Step } from "../merge/field-set.ts";
import type { DeclaredLeaf } from "./leaf.ts";

/**
 * The fields that Git declares for an object: a FieldsV1 tree (`f:name`, `k:{"port":80}`, `v:"member"`) with a value at
 * each leaf. The tree is stored in claims, and can be read without a schema.
 */
export type Declared = DeclaredBranch | DeclaredLeaf;
export type DeclaredBranch = {
  readonly fields: Readonly<Record<string, Declared>>;
  /** The set member or list key that leads to this node derives from a Secret. */
  readonly sensitive?: true;
};

export function isBranch(node: Declared): node is DeclaredBranch {
  return "fields" in node;
}

export function declaredChild({ fields }: DeclaredBranch, step: FieldsV1Step): Declared | undefined {
  return own(fields, encodeStep(step));
}
