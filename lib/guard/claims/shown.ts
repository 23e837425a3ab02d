import { type Declared, declaredChild, isBranch } from "../../apply/fields/declared.ts";
import { excerpt, showLeaf } from "../../apply/fields/leaf.ts";
import { decodeStep } from "../../apply/merge/field-set.ts";
import { type FieldPath, formatPath, type PathStep } from "../../base/field-path.ts";
import { stringifyJson } from "../../base/json.ts";
import { HIDDEN, hideStep } from "../../secrets/texts.ts";
import type { Claim } from "./claim.ts";

// All text about a claim's fields is made here, so that values that derive from a Secret are hidden in one place.

export function isSecretPath(claim: Claim, path: FieldPath): boolean {
  return claim.digestKeyId !== undefined && path[0] === "data";
}

/** A declared field's path as text, with sensitive set members and list keys hidden. */
export function gitPath({ declared }: Claim, path: FieldPath): string {
  let node: Declared | undefined = declared;
  return formatPath(
    path.map((step) => {
      // Inside a leaf, the leaf's `sensitive` mark applies to every further step.
      if (node && isBranch(node)) node = typeof step === "number" ? undefined : declaredChild(node, step);
      return node?.sensitive ? hideStep(step) : step;
    }),
  );
}

/** A declared value as short text, with secrets hidden. */
export function gitValue(claim: Claim, field: { path: FieldPath; declared: Declared }): string {
  if (isSecretPath(claim, field.path)) return "a secret value";
  return excerpt(show(field.path.at(-1), field.declared));
}

function show(step: PathStep | undefined, node: Declared): string {
  if (!isBranch(node)) return node.sensitive ? HIDDEN : showLeaf(node);
  if (typeof step === "object" && "member" in step)
    return node.sensitive ? HIDDEN : stringifyJson(step.member);
  const parts = Object.entries(node.fields).map(([encoded, child]) => {
    const inner = decodeStep(encoded);
    return `${typeof inner === "string" ? `${JSON.stringify(inner)}:` : ""}${show(inner, child)}`;
  });
  return Object.keys(node.fields).every((encoded) => encoded.startsWith("f:")) ? `{${parts}}` : `[${parts}]`;
}
