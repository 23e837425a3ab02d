import { formatPath, isWithin, type PathStep } from "../../base/field-path.ts";
import { at, equal, isList, type Json, own } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import type { Difference, ForcedReplacement } from "../difference/difference.ts";
import { keyOf } from "../difference/items.ts";
import { wantsObject } from "../merge/structure.ts";
import type { WrittenManifest } from "../write-options.ts";
import { IMMUTABLE_FIELDS } from "./immutable-fields.ts";
import { type ObjectUpdate, type Refusal, refusalOf, strongest } from "./rules.ts";
import { refusedTransitions } from "./transitions.ts";

/** A refusal and its path. It holds no values, since they may come from the cluster. */
export type RefusedField = Refusal &
  Pick<Difference, "steps"> & {
    /** The field may change, but the update leaves it invalid. */
    readonly isOfResult?: true;
  };

const MAX_DESCRIBED = 10;

const EMPTIED: Refusal = {
  action: "replace",
  reason: "a server-side apply makes null of a map that it empties, and the CRD forbids null there",
  remedy: "leave the empty map out of the manifest",
};

/** What the server refuses among the differences that an update makes. */
export async function refusedAmong(
  found: readonly Difference[],
  update: ObjectUpdate,
  next: WrittenManifest,
): Promise<RefusedField[]> {
  const refusals = await refusalsOf(found, update, next);
  return found.flatMap(({ steps }, i) => {
    const refusal = refusals[i];
    return refusal ? [{ ...refusal, steps }] : [];
  });
}

/** The strongest refusal at, above or below a listed difference. What is inside a list's items has no bearing on their order. */
export function refusalNear(
  { steps, type }: Difference,
  refused: readonly RefusedField[],
): Refusal | undefined {
  return strongest(
    refused.filter((one) => isWithin(steps, one.steps) || (type !== "reorder" && isWithin(one.steps, steps))),
  );
}

export function toForce(refusal: Refusal | undefined): ForcedReplacement | undefined {
  return refusal && { action: refusal.action, reason: refusal.reason };
}

/** Warnings for the refused fields that no listed difference explains. */
export function describeUnlisted(refused: readonly RefusedField[], listed: readonly Difference[]): string[] {
  return refused
    .filter((one) => one.isOfResult || !listed.some(({ steps }) => isWithin(steps, one.steps)))
    .slice(0, MAX_DESCRIBED)
    .map(({ steps, action, reason, isOfResult }) => {
      if (isOfResult) return `the server refuses ${formatPath(steps)}: ${reason}`;
      const verdict = action === "replace" ? "refuses" : "may refuse";
      return `the server ${verdict} to change ${formatPath(steps)} from what the cluster has: ${reason}`;
    });
}

/** The refusal of each difference, by index. Empty if no rule applies. */
async function refusalsOf(
  found: readonly Difference[],
  update: ObjectUpdate,
  { manifest, kind, method }: WrittenManifest,
): Promise<(Refusal | undefined)[]> {
  if (found.length === 0) return [];
  const rules = own(IMMUTABLE_FIELDS, groupKind(manifest));
  if (rules) return found.map((difference) => refusalOf(difference, rules, update));
  if (kind.origin !== "crd") return [];
  const refused = await refusedTransitions(update, kind.schema, found);
  return found.map((difference) =>
    strongest<Refusal>([
      refused.get(difference),
      method === "server-side" ? refusalOfEmptied(difference, update.after, kind.schema) : undefined,
    ]),
  );
}

/** Refuses a change that removes a custom resource's last map entries while the manifest keeps the map as `{}`. */
function refusalOfEmptied({ type, steps }: Difference, after: Json, root: Schema): Refusal | undefined {
  if (type !== "remove") return undefined;
  let value: Json | undefined = after;
  let schema: Schema | undefined = root;
  for (const step of steps.slice(0, -1)) {
    // What is atomic is replaced whole, and never pruned.
    if (!schema || schema.atomic) return undefined;
    [value, schema] = descend(value, schema, step);
  }
  if (!schema || schema.atomic || schema.nullable || schema.default !== undefined) return undefined;
  return wantsObject(schema) && equal(value, {}) ? EMPTIED : undefined;
}

function descend(
  value: Json | undefined,
  schema: Schema,
  step: PathStep,
): [Json | undefined, Schema | undefined] {
  if (typeof step === "string") return [at(value, step), fieldSchema(schema, step)];
  if (typeof step === "number" || !("key" in step) || !isList(value)) return [undefined, undefined];
  return [value.find((item) => equal(keyOf(item, schema), step.key)), schema.items];
}
