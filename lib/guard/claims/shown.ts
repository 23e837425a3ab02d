import { type Declared, declaredChild, isBranch } from "../../apply/fields/declared.ts";
import { excerpt, showLeaf } from "../../apply/fields/leaf.ts";
import { decodeStep } from "../../apply/merge/field-set.ts";
import type { FieldPath } from "../../base/field-path.ts";
import { formatPath, type PathStep } from "../../base/field-path.ts";
import { stringifyJson } from "../../base/json.ts";
import { HIDDEN, hideStep } from "../../secrets/texts.ts";
import type { Claim } from "./claim.ts";

// Every text that is made from a claim comes from here, so that none shows what derives from a Secret.

export function isSecretPath(claim: Claim, path: FieldPath): boolean {
  return claim.digestKeyId !== undefined && path[0] === "data";
}

/** A declared field's path. A set's member and an item's key are values too. */
export function gitPath({ declared }: Claim, path: FieldPath): string {
  let node: Declared | undefined = declared;
  return formatPath(
    path.map((step) => {
      // Inside a value that is owned whole, its mark counts for every step.
      if (node && isBranch(node)) node = typeof step === "number" ? undefined : declaredChild(node, step);
      return node?.sensitive ? hideStep(step) : step;
    }),
  );
}

/** A declared value, in short. */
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
