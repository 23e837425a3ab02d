// A client-side apply sends no request if its patch is empty, so no webhook could fill in a changed input. kubectl
// and Argo CD end the last-applied annotation with a line break. Storing a consumer's annotation without that line
// break keeps its meaning, and makes every later apply send a patch.

import { at, type JsonObject, listAt } from "../base/json.ts";
import { INPUTS_ANNOTATION, REFILL_ANNOTATION } from "../dataflow/input.ts";
import { annotation } from "../kube/manifest.ts";
import { LAST_APPLIED } from "../secrets/secret.ts";
import { type Claim, holdsSecret } from "./claims/claim.ts";
import type { Review } from "./review.ts";

const sidesOf = ({ oldObject, object }: Review, name: string) =>
  [oldObject, object].map((side) => annotation(side ?? {}, name));

/** The JSON Patch that takes the line break off. It repeats the whole manifest, so an object with secrets gets none. */
export function trimLastApplied(review: Review, claim: Claim | undefined): JsonObject[] {
  const [before, after] = sidesOf(review, LAST_APPLIED);
  const isConsumer = annotation(review.object ?? {}, INPUTS_ANNOTATION) !== undefined;
  if (!isConsumer || after === before || !after?.endsWith("\n")) return [];
  if (review.kind.kind === "Secret" || (claim && holdsSecret(claim))) return [];
  const path = `/metadata/annotations/${LAST_APPLIED.replace("/", "~1")}`;
  return [{ op: "replace", path, value: after.trimEnd() }];
}

/** Whether the write asks for the inputs to be filled in again. */
export function asksRefill(review: Review): boolean {
  const [before, after] = sidesOf(review, REFILL_ANNOTATION);
  return after !== undefined && after !== before;
}

/** Whether the write is an apply of the manifest, though it may change nothing. */
export function isReapply(review: Review, claim: Claim): boolean {
  const [before, after] = sidesOf(review, LAST_APPLIED);
  // Only the trimming caused this request. If it were refused, the sync would fail, or recreate the object by force.
  if (after === `${before}\n`) return !claim.inputs?.mayBeImmutable;
  return listAt(review.object, "metadata", "managedFields").some(
    (entry) =>
      at(entry, "manager") === review.options?.fieldManager &&
      at(entry, "fieldsV1", "f:metadata", "f:annotations", `f:${INPUTS_ANNOTATION}`) !== undefined,
  );
}
