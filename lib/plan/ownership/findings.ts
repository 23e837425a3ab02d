import { describeUnknowns } from "../../apply/difference/unknown.ts";
import { excerpt } from "../../apply/fields/leaf.ts";
import { entriesIn } from "../../apply/merge/managers.ts";
import { namesOf, sortManagers } from "../../apply/merge/owners.ts";
import { formatPath, valueInManifest } from "../../base/field-path.ts";
import { stringifyJson } from "../../base/json.ts";
import { describeObject, type Manifest } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";
import { hideInSteps, holdsAny, textsAt } from "../../secrets/texts.ts";
import type { PlannedDrift } from "../model/plan.ts";
import type { Change, Resource } from "../model/resource.ts";
import { asRemovalIfKept, changeWarnings } from "./changes.ts";
import { type DriftedField, type LiveOwnership, NO_VALUE } from "./live.ts";
import { REPLICAS, replicasWarning, scaleOf } from "./replicas.ts";

type OwnershipFacts = {
  readonly old?: Manifest;
  readonly next?: Manifest;
  /** The application's manifests after the change. */
  readonly siblings: readonly Manifest[];
  readonly seen?: LiveOwnership;
  readonly serverSideApply: boolean;
};

type OwnershipFindings = { warnings: string[]; drift: PlannedDrift[] };

/** What a sync of one object does to other managers' fields, and how the object differs from the base. */
export function ownershipFindings(resource: Resource, facts: OwnershipFacts): OwnershipFindings {
  const { action, hook, movedFrom } = resource;
  const { old, next, seen, serverSideApply } = facts;
  const only = (warning?: string | false) => ({ warnings: warning ? [warning] : [], drift: [] });
  // Each sync recreates a hook, so its live state is irrelevant.
  if (hook) return only();
  if (action === "delete") return only(seen?.absent && "it is gone from the cluster already");
  if (!seen) return only(action !== "same" && replicasWarning(resource, facts));
  if (seen.absent)
    return { warnings: [], drift: action === "create" && !old ? [] : [{ object: describeObject(resource) }] };

  const entries = entriesIn(seen.managers);
  if (action === "create") {
    const writers = namesOf(entries.filter(({ subresource }) => !subresource));
    const found = `it exists already${writers && `, managed by ${writers}`}, so the sync takes it over`;
    return only(!movedFrom && found);
  }
  // The object is new in Git and cannot be adopted without replacing it. Its own warnings already say so.
  if (!old && resource.replacement) return only();

  const managers = sortManagers(entries, old, serverSideApply);
  const scale = scaleOf(resource, facts, managers, seen.differing);
  const replicas = replicasWarning(resource, facts, scale);
  // A replaced object starts without managers, or is not written at all.
  const changes = action === "replace" ? [] : resource.changes;
  const update = { old, next, managers, differing: seen.differing };
  return {
    warnings: [
      ...(replicas ? [replicas] : []),
      ...changeWarnings(changes, update, replicas ? REPLICAS : undefined),
    ],
    drift: seen.differing
      .filter((difference) => !difference.excused && !(scale.autoscaler && difference === scale.differing))
      .map((difference) => plannedDrift(resource, facts, difference)),
  };
}

/** The object's changes, corrected for ownership: a dropped field that another manager owns keeps its value. */
export function changesAmongOwners(resource: Resource, facts: OwnershipFacts): readonly Change[] {
  const { old, next, seen, serverSideApply } = facts;
  if (!seen || seen.absent || resource.action === "replace") return resource.changes;
  const managers = sortManagers(entriesIn(seen.managers), old, serverSideApply);
  const update = { old, next, managers, differing: seen.differing };
  return resource.changes.map((change) => asRemovalIfKept(change, update));
}

function plannedDrift(
  resource: Resource,
  { old, next }: OwnershipFacts,
  { path, live, by }: DriftedField,
): PlannedDrift {
  const texts = new Set([old, next].flatMap((manifest) => textsAt(manifest, resource.sensitive ?? [])));
  const isHidden = [old, next].some((manifest) => holdsAny(valueInManifest(manifest, path), texts));
  const git = isHidden || isSecret(resource) ? undefined : valueInManifest(old, path);
  return {
    object: describeObject(resource),
    path: formatPath(hideInSteps(path, texts)),
    ...(git !== undefined && { git: excerpt(stringifyJson(describeUnknowns(git))) }),
    ...(live !== undefined && (!isHidden || live === NO_VALUE) && { live }),
    ...(by && { by }),
  };
}
