// Two desired states and their applications' plans, seen cluster by cluster.

import pLimit from "p-limit";
import { isMarkedSkip } from "../../../argo/application/hooks.ts";
import type { KnownCapabilities } from "../../../argo/installation/capabilities.ts";
import { remember } from "../../../base/concurrency.ts";
import { compareText, groupBy } from "../../../base/json.ts";
import { idOf, serverOf } from "../../../desired/fleet/fleet.ts";
import type { DesiredApplication, DesiredState } from "../../../desired/fleet/state.ts";
import { applicationId, objectKey } from "../../../kube/identity.ts";
import type { ApplicationPlan } from "../../model/plan.ts";
import { namespaceToMake } from "../../sync/namespace.ts";
import type { ClusterChange, ClusterObject, Contents, ObjectChange, Scope } from "./cluster-change.ts";
import { isInScope } from "./scope.ts";

export type ClusterPorts = {
  capabilitiesAt(server: string, state: DesiredState): Promise<KnownCapabilities>;
};

type Render = { readonly server: string; readonly objects: readonly ClusterObject[] };

const LOADS_AT_ONCE = 8;

/** By server URL, for each cluster on which the plans change an object. */
export async function openClusters(
  before: DesiredState,
  after: DesiredState,
  plans: readonly ApplicationPlan[],
  ports: ClusterPorts,
): Promise<Map<string, ClusterChange>> {
  const limit = pLimit(LOADS_AT_ONCE);
  const changing = plans.filter(({ resources }) => resources.length > 0);
  const placed = await limit.map(changing, async (plan) => {
    const id = applicationId(plan);
    const [old, next] = await Promise.all(
      [before, after].map(({ applications }) => load(applications.get(id))),
    );
    return changesOf(plan, old, next);
  });
  const clusters = new Map<string, ClusterChange>();
  for (const [server, changes] of groupBy(placed.flat(), ({ server }) => server)) {
    const renders = new Map<unknown, Promise<Render | undefined>>();
    async function objectsIn(state: DesiredState, scope: Scope) {
      const all = [...state.applications.values()]
        .filter((each) => serverOf(each, state.installation) === server)
        .sort((a, b) => compareText(idOf(a), idOf(b)));
      const loaded = await limit.map(all, (each) => remember(renders, each.published, () => load(each)));
      return loaded.flatMap(
        (render) => render?.objects.filter(({ manifest }) => isInScope(manifest, scope)) ?? [],
      );
    }
    clusters.set(server, {
      changes: withMovesJoined(changes),
      read: async (scope): Promise<Contents> => ({
        before: await objectsIn(before, scope),
        after: await objectsIn(after, scope),
        unknown: [],
      }),
      capabilities: () => ports.capabilitiesAt(server, after),
    });
  }
  return clusters;
}

async function load(state: DesiredApplication | undefined): Promise<Render | undefined> {
  if (!state?.published) return undefined;
  const { server, spec, objects, kindOf } = await state.published.load();
  const applied = objects.filter(
    ({ manifest, excluded, unapplied }) => !excluded && !unapplied && !isMarkedSkip(manifest),
  );
  const made = namespaceToMake({ ...state.application, spec }, applied);
  const all: readonly Omit<ClusterObject, "kind">[] = made ? [...applied, made] : applied;
  const application = idOf(state);
  return {
    server,
    objects: all.map(({ manifest, file, sensitive }) => ({
      manifest,
      kind: kindOf(manifest),
      application,
      file,
      sensitive,
    })),
  };
}

function changesOf(plan: ApplicationPlan, old: Render | undefined, next: Render | undefined) {
  const index = (render?: Render) =>
    new Map(render?.objects.map((object) => [objectKey(object.manifest), object]));
  const [olds, nexts] = [index(old), index(next)];
  return plan.resources.flatMap((resource) => {
    const isLeaving = resource.action === "delete";
    const server = (isLeaving ? old : next)?.server;
    const key = objectKey(resource);
    const sides = {
      old: old?.server === server ? olds.get(key) : undefined,
      next: isLeaving ? undefined : nexts.get(key),
    };
    return server && (sides.old || sides.next)
      ? { server, resource, application: applicationId(plan), ...sides }
      : [];
  });
}

function withMovesJoined(changes: readonly ObjectChange[]): ObjectChange[] {
  const isGiven = ({ resource }: ObjectChange) => resource.removal?.fate === "moved";
  const given = new Map(changes.filter(isGiven).map(({ resource, old }) => [objectKey(resource), old]));
  return changes.flatMap((change) =>
    isGiven(change) ? [] : { ...change, old: change.old ?? given.get(objectKey(change.resource)) },
  );
}
