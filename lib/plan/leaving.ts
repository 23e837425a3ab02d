// The objects that leave an application, or go with it.

import type { Application } from "../argo/application/application.ts";
import { isSkipped } from "../argo/application/automation.ts";
import type { Installation } from "../argo/installation/installation.ts";
import { whyObjectIsForbidden } from "../argo/rules/permissions.ts";
import { hasOwner } from "../argo/rules/tracked.ts";
import { unlessFailing } from "../base/failure.ts";
import type { JsonObject } from "../base/json.ts";
import type { RenderedApplication } from "../desired/fleet/state.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { objectKey } from "../kube/identity.ts";
import type { Manifest } from "../kube/manifest.ts";
import type { LiveState } from "./live/state.ts";
import type { Removal, Resource } from "./model/resource.ts";
import { isStandIn } from "./model/top.ts";
import { type DiffOptions, diffObjects } from "./objects/diff-objects.ts";
import {
  asksConfirmation,
  LEFT_ON_OLD_CLUSTER,
  removalByMove,
  removalFrom,
  removalUnderEarlierPolicy,
  removalWith,
} from "./removal.ts";
import { describeHook, outlivesSync, runsOnDeletion } from "./sync/made-anew.ts";
import { byKey, hasOnlyHooks } from "./sync/objects.ts";
import type { PredictedSync } from "./sync/sync.ts";
import { whyUnapplied, withoutUnapplied } from "./sync/unapplied.ts";

type Departure = {
  readonly old?: RenderedApplication;
  readonly next?: RenderedApplication;
  readonly installation: Installation;
  /** By `objectKey`: the applications that its objects leave for. */
  readonly leaving?: ReadonlyMap<string, string>;
  /** Without `next`: what becomes of the Application itself, if Git tells. */
  readonly removal?: Removal;
  readonly liveState?: LiveState;
};

/** What deleting an Application does. Its hooks for a deletion run, with or without the resources finalizer. */
export async function leavingWithApplication(
  objects: readonly RenderedObject[],
  { old, removal }: Departure,
  options: DiffOptions,
): Promise<PredictedSync> {
  const applied = withoutUnapplied({ old: objects, next: [] }, (manifest) => !!options.liveOf?.(manifest));
  const resources = await diffObjects(applied.old, [], options);
  const isDeleted = removal?.fate !== "left" && !!old && !isSkipped(old.application);
  const run = new Set(isDeleted ? resources.filter(runsOnDeletion) : []);
  return {
    resources: resources.filter((resource) => !run.has(resource)),
    reruns: [...run].map(describeHook),
    warnings: [],
  };
}

export async function leftOnOldCluster({ objects, kindOf }: RenderedApplication): Promise<Resource[]> {
  const resources = await diffObjects(
    objects.filter((object) => !whyUnapplied(object)),
    [],
    { kindOf },
  );
  return resources.map((resource) =>
    resource.hook ? resource : { ...resource, removal: LEFT_ON_OLD_CLUSTER },
  );
}

/** Says of each `delete` what becomes of its object. `objects` are those from before the change. */
export function withRemovals(
  resources: readonly Resource[],
  objects: readonly RenderedObject[],
  application: Application,
  { old, next, installation, leaving, removal, liveState }: Departure,
): readonly Resource[] {
  if (!resources.some(({ action }) => action === "delete")) return resources;
  const olds = byKey(objects);
  const leftovers = byKey(liveState?.leftovers?.objects ?? []);
  // Argo CD reads the options of an object that it deletes from the cluster.
  const asItRuns = (manifest: Manifest) => liveState?.live?.get(objectKey(manifest)) ?? manifest;
  const needsConfirmation =
    !next &&
    asksConfirmation(
      application,
      objects.map(({ manifest }) => asItRuns(manifest)),
    );
  const isEmptied = next && hasOnlyHooks(next.objects);
  const isTopGone = !next && isStandIn(application.metadata);
  const fateOf = (object: JsonObject) =>
    next
      ? removalFrom(application, object, isEmptied)
      : removalWith(application, object, removal, needsConfirmation);

  // An Application that stays in the cluster goes on as it did, so its leftovers are no part of the change.
  const isAffected = (resource: Resource) =>
    !!next || removal?.fate !== "left" || !leftovers.has(objectKey(resource));

  return resources.filter(isAffected).map((resource) => {
    const key = objectKey(resource);
    const manifest = olds.get(key)?.manifest;
    if (resource.action !== "delete" || !manifest) return resource;
    // A hook is never pruned. One that stays after its run is deleted with its Application.
    if (resource.hook && (next || !outlivesSync(manifest))) return resource;
    const forbidden = unlessFailing(() =>
      whyObjectIsForbidden(
        { ...resource, isScopeGuessed: old?.kindOf(manifest).isGuessed },
        application,
        installation,
      ),
    );
    const spared = forbidden || whyNotItsOwn(key, application, liveState);
    const alone: Removal = spared ? { fate: "left", reason: spared } : fateOf(asItRuns(manifest));
    const isRaced =
      old && next && resource.dataAtRisk && !spared && !installation.syncedServers.has(next.server);
    const early =
      isRaced && removalUnderEarlierPolicy(old.application, application, asItRuns(manifest), isEmptied);
    if (early) return { ...resource, removal: early };
    const taker = leaving?.get(key);
    return {
      ...resource,
      ...(leftovers.has(key) && { cause: "it left Git earlier" }),
      removal: taker ? removalByMove(taker, alone, !!resource.dataAtRisk, isTopGone) : alone,
    };
  });
}

/** Why the live object is not the application's to delete. */
function whyNotItsOwn(
  key: string,
  { metadata }: Application,
  liveState: LiveState | undefined,
): string | undefined {
  const tracker = liveState?.trackedBy?.get(key);
  // Its bare name is its own mark, even if the namespace of Argo CD was guessed wrongly.
  if (tracker && tracker !== metadata.name) return `Argo CD has marked it as application ${tracker}'s`;
  return hasOwner(liveState?.live?.get(key) ?? {}) ? "another object in the cluster owns it" : undefined;
}
