import { GUARD_ANNOTATION } from "../argo/application/guard-settings.ts";
import { at, equal } from "../base/json.ts";
import { annotation } from "../kube/manifest.ts";
import type { Facts } from "./decide.ts";
import { covers, freedBy } from "./pause.ts";
import { definitionKindOf, type Review } from "./review.ts";

/**
 * The kind to validate, if the review brings a new spec for an Application or ApplicationSet. A definition that is
 * already broken can still get a status, lose its finalizers, be deleted, and be edited during a pause.
 */
export function definitionToCheck(review: Review, { cluster, claims: [claim], pauses = [] }: Facts) {
  const { object, oldObject, subResource } = review;
  const kind = definitionKindOf(review);
  if (!kind || !object || subResource) return undefined;
  const isOff = (annotation(object, GUARD_ANNOTATION) ?? cluster.guard) === "off";
  const isUnchanged = !!oldObject && equal(oldObject.spec, object.spec);
  const owner = { application: claim?.application, cluster: cluster.id };
  const isPaused = pauses.some((pause) => covers(pause, owner) || freedBy(pause, review));
  return isOff || isPaused || isUnchanged || at(object, "metadata", "deletionTimestamp") ? undefined : kind;
}
