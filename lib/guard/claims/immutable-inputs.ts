import { differences } from "../../apply/difference/difference.ts";
import { unknown } from "../../apply/difference/unknown.ts";
import { IMMUTABLE_FIELDS } from "../../apply/immutability/immutable-fields.ts";
import { refusalOf } from "../../apply/immutability/rules.ts";
import { refusedTransitions } from "../../apply/immutability/transitions.ts";
import { Failure } from "../../base/failure.ts";
import { parsePath, writePath } from "../../base/field-path.ts";
import { own } from "../../base/json.ts";
import { groupKind, type Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";

/** Whether the server may refuse another value at one of the `targets` of a filled manifest. */
export async function mayRefuseNewValues(
  before: Manifest,
  targets: readonly string[],
  { schema }: Kind,
): Promise<boolean> {
  const rules = own(IMMUTABLE_FIELDS, groupKind(before));
  try {
    for (const target of targets) {
      const update = { before, after: writePath(before, parsePath(target), unknown("an input changes")) };
      const found = differences(before, update.after, schema);
      const isRefused = rules
        ? found.some((difference) => refusalOf(difference, rules, update))
        : (await refusedTransitions(update, schema, found)).size > 0;
      if (isRefused) return true;
    }
    return false;
  } catch (error) {
    if (error instanceof Failure) return true;
    throw error;
  }
}
