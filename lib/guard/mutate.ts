import { valueAt, writePath } from "../base/field-path.ts";
import { at, equal, type JsonObject, listAt } from "../base/json.ts";
import { printable } from "../base/printable.ts";
import { INPUTS_ANNOTATION } from "../dataflow/input.ts";
import { gitPath } from "./claims/claim.ts";
import { exemption, type Facts, isLifted, rulingClaim } from "./decide.ts";
import { isUnfilled, operationAt, placeOfFill } from "./fills.ts";
import { appliesManifest, awaited, declaresAsClaimed, takesInputs } from "./hold.ts";
import { ALLOWED, type Review, type Verdict } from "./review.ts";

/** Fills a consumer's met inputs by JSON Patch. Never denies: the validating webhook does the holding. */
export function mutate(review: Review, facts: Facts): Verdict {
  const claim = rulingClaim(review, facts);
  if (!claim?.inputs || !takesInputs(review)) return ALLOWED;
  const lifted = isLifted(claim, facts);
  // The server may refuse a new input value, so a write of only a label or a finalizer must not fill it in.
  const isReapplied = isByManifestsManager(review) && (lifted || awaited(review, claim).length === 0);
  if (!isReapplied && !appliesManifest(review, claim)) return ALLOWED;

  const isApplier = review.operation === "CREATE" || exemption(review, claim, facts) === "trusted";
  const isCurrent = !lifted && declaresAsClaimed(review, claim);
  let object = review.object ?? {};
  const patch: JsonObject[] = [];
  const notices: string[] = [];
  for (const fill of claim.inputs.fills) {
    const stored = valueAt(review.oldObject, fill.path);
    const present = valueAt(object, fill.path);
    // Never silently replace a value that a person set. It is either drift, which is denied, or was set during a pause.
    const mayReplace = isCurrent && (isApplier || (isReapplied && equal(present, stored)));
    const path = isUnfilled(object, fill) || mayReplace ? placeOfFill(object, fill) : undefined;
    if (!path || equal(present, fill.value)) continue;
    const filled = writePath(object, path, fill.value);
    patch.push(operationAt(path, object, filled));
    object = filled;
    if (stored !== undefined && typeof stored !== "object" && !equal(stored, fill.value))
      notices.push(`${gitPath(claim, fill.path)} takes a new value from its input.`);
  }
  if (patch.length === 0) return ALLOWED;
  for (const output of claim.inputs.unconfirmed ?? [])
    notices.push(`the value of ${output} is unconfirmed: the write that showed it may have been refused.`);
  return { allowed: true, warnings: notices.map((notice) => printable(`driftgate: ${notice}`)), patch };
}

/** Whether the writer manages the inputs annotation. This tells a re-apply that changes nothing from other writes. */
function isByManifestsManager({ object, options }: Review): boolean {
  return listAt(object, "metadata", "managedFields").some(
    (entry) =>
      at(entry, "manager") === options?.fieldManager &&
      at(entry, "fieldsV1", "f:metadata", "f:annotations", `f:${INPUTS_ANNOTATION}`) !== undefined,
  );
}
