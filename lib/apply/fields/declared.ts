import { own } from "../../base/json.ts";
import type { FieldsV1Step } from "../merge/field-set.ts";
import { encodeStep } from "../merge/field-set.ts";
import type { DeclaredLeaf } from "./leaf.ts";

/**
 * The fields that Git declares for an object, with their values: FieldsV1's tree (`f:name`,
 * `k:{"port":80}`, `v:"member"`), with a value at each leaf. It is stored, and is read without a schema.
 */
export type Declared = DeclaredBranch | DeclaredLeaf;
export type DeclaredBranch = {
  readonly fields: Readonly<Record<string, Declared>>;
  /** The member or the key that leads here derives from a Secret. */
  readonly sensitive?: true;
};

export function isBranch(node: Declared): node is DeclaredBranch {
  return "fields" in node;
}

export function declaredChild({ fields }: DeclaredBranch, step: FieldsV1Step): Declared | undefined {
  return own(fields, encodeStep(step));
}
