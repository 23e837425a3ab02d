// An application that stays in Git still loses its objects if the change deletes its Application on the way: when its
// set or its parent is renamed, when it moves to another parent, or when a sync makes it anew.

import { cascades } from "../argo/application/finalizers.ts";
import { isHook } from "../argo/application/hooks.ts";
import { isDefinition } from "../argo/resources.ts";
import { groupBy } from "../base/json.ts";
import { type Warning, warningsOf } from "../base/warning.ts";
import { definitionOf, describeDefinition, idOf, ownerOf, serverOf } from "../desired/fleet/fleet.ts";
import { lineageOf } from "../desired/fleet/lineage.ts";
import type { DesiredApplication, DesiredState } from "../desired/fleet/state.ts";
import { applicationId, objectKey } from "../kube/identity.ts";
import { describeObject } from "../kube/manifest.ts";
import { type ApplicationPlan, withWarnings } from "./model/plan.ts";
import { isDestructive, type Resource } from "./model/resource.ts";
import { assumedPrunerOf } from "./model/top.ts";
import { diffObjects } from "./objects/diff-objects.ts";
import { assuming, removalWith } from "./removal.ts";

/** An Application or a set that is deleted. `cause` names the first such deletion above it. */
type Deletion = {
  readonly kind: string;
  readonly id: string;
  readonly cause: string;
  readonly ifPrunedBy?: string;
};

/** The ids of the applications that get another set or parent, at any level above them. */
export function changingOwners(before: DesiredState, after: DesiredState): string[] {
  const ownersIn = (state: DesiredApplication, fleet: DesiredState) =>
    lineageOf(state, fleet)
      .map((link) => describeDefinition(definitionOf(link)))
      .join();
  return [...after.applications].flatMap(([id, next]) => {
    const old = before.applications.get(id);
    return old && ownersIn(old, before) !== ownersIn(next, after) ? id : [];
  });
}

/** Adds to the plans of such applications the objects that go, and come back without their data. */
export async function withRecreatedApplications(
  plans: readonly ApplicationPlan[],
  before: DesiredState,
  after: DesiredState,
): Promise<readonly ApplicationPlan[]> {
  const deletions = [
    ...deletedRootSets(before, after),
    ...plans.flatMap(({ resources }) => deletionsAmong(resources)),
  ];
  if (deletions.length === 0) return plans;
  const generated = groupBy(before.applications.values(), ownerOf);
  const lost = new Map<string, Loss>();
  // The list grows as each deletion leads to more.
  for (const deletion of deletions) {
    const { kind, id, cause } = deletion;
    if (kind === "ApplicationSet") {
      for (const state of generated.get(id) ?? [])
        deletions.push({ ...deletion, kind: "Application", id: idOf(state) });
      continue;
    }
    const old = before.applications.get(id);
    if (!old || !after.applications.has(id) || lost.has(id) || !cascades(old.application)) continue;
    // driftgate's own sync goes by what Git defines, and so keeps such an application.
    if (after.installation.syncedServers.has(serverOf(old, before.installation) ?? "")) continue;
    const loss = await lossOf(old, deletion);
    lost.set(id, loss);
    deletions.push(...deletionsAmong(loss.resources).map((below) => ({ ...below, cause })));
  }
  return plans.map((plan) => {
    const loss = plan.kind ? undefined : lost.get(applicationId(plan));
    return loss && (plan.outcome === "planned" || plan.outcome === "unaffected")
      ? withLoss(plan, loss)
      : plan;
  });
}

function deletedRootSets(before: DesiredState, after: DesiredState): Deletion[] {
  return [...before.sets].flatMap(([id, { origin }]) =>
    origin.kind === "direct" && !after.sets.has(id)
      ? { kind: "ApplicationSet", id, cause: `ApplicationSet ${id}` }
      : [],
  );
}

function deletionsAmong(resources: readonly Resource[]): Deletion[] {
  return resources
    .filter((resource) => isDefinition(resource) && isDestructive(resource))
    .map((resource) => ({
      kind: resource.kind,
      id: applicationId(resource),
      cause: describeObject(resource),
      ifPrunedBy: assumedPrunerOf(resource),
    }));
}

type Loss = { readonly resources: readonly Resource[]; readonly warnings: readonly Warning[] };

async function lossOf({ application, published }: DesiredApplication, deletion: Deletion): Promise<Loss> {
  const deleted = deletion.cause;
  const cause = `deleting ${deleted} deletes it, and a later sync makes it anew`;
  if (!published)
    return {
      resources: [],
      warnings: warningsOf("recreated", [
        `deleting ${deleted} deletes all its objects, until a sync makes them anew`,
      ]),
    };
  const { objects, kindOf } = await published.load();
  const going = objects.filter(
    ({ manifest, excluded, unapplied }) =>
      !excluded &&
      !unapplied &&
      !isHook(manifest) &&
      removalWith(application, manifest, undefined).fate === "pruned",
  );
  const resources = await diffObjects(going, [], { kindOf });
  return {
    resources: resources.map((resource) => ({
      ...resource,
      action: "replace",
      replacement: { sync: "recreates", ...assuming(deletion) },
      cause,
    })),
    warnings: [],
  };
}

function withLoss(plan: ApplicationPlan, { resources, warnings }: Loss): ApplicationPlan {
  const lost = new Map(resources.map((resource) => [objectKey(resource), resource]));
  const listed = plan.resources.map((resource): Resource => {
    const loss = lost.get(objectKey(resource));
    if (!loss) return resource;
    lost.delete(objectKey(resource));
    if (resource.action !== "delete") return { ...resource, ...loss, changes: resource.changes };
    return {
      ...resource,
      removal: {
        fate: "pruned",
        reason: "deleting its Application deletes it",
        ...assuming(loss.replacement),
      },
    };
  });
  const merged = {
    ...plan,
    outcome: "planned" as const,
    restsOn: plan.restsOn ?? ("git" as const),
    resources: [...listed, ...lost.values()],
    unchanged: Math.max(plan.unchanged - lost.size, 0),
  };
  return warnings.length > 0 ? withWarnings(merged, warnings) : merged;
}
