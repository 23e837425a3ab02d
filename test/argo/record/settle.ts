// Drives Argo CD until it has nothing left to do.

import { setTimeout as sleep } from "node:timers/promises";
import { at } from "../../../lib/base/json.ts";
import {
  annotationOf,
  awaitsConfirmation,
  isBlockedByWindow,
  isSkipped,
  messageOf,
  operationOf,
  prunesByItself,
  syncIdOf,
} from "./applications.ts";
import type { ArgoCd } from "./argo-cd.ts";
import { argoPath, type Cluster, type LiveObject } from "./cluster.ts";

const POLL_MS = 1000;

/** The suite gives up on what is still busy once nothing at all has moved for this long. */
const STALL_MS = 120_000;

export type Batch = {
  readonly argo: ArgoCd;
  /** The scenario that an object belongs to. Undefined if there is none, or the suite gave up on it. */
  scenarioOf(object: LiveObject): string | undefined;
  giveUp(object: LiveObject, cause: string): void;
};

function annotate(cluster: Cluster, { kind, metadata }: LiveObject, name: string, value: string) {
  const annotations = { [`argocd.argoproj.io/${name}`]: value };
  return cluster.patch(argoPath(`${kind.toLowerCase()}s`, metadata.name), { metadata: { annotations } });
}

export async function listOf({ argo, scenarioOf }: Batch, plural: "applications" | "applicationsets") {
  return (await argo.cluster.list(argoPath(plural))).filter(scenarioOf);
}

/** Polls until `findBusy` finds nothing. */
async function waitFor(batch: Batch, what: string, findBusy: () => Promise<LiveObject[]>): Promise<void> {
  let last = { state: "", since: Date.now() };
  for (let busy = await findBusy(); busy.length > 0; busy = await findBusy()) {
    const state = JSON.stringify(busy.map((object) => [object.metadata.uid, messageOf(object)]));
    if (state !== last.state) last = { state, since: Date.now() };
    if (Date.now() - last.since > STALL_MS)
      for (const object of busy)
        batch.giveUp(
          object,
          `${object.kind} ${object.metadata.name} never finished ${what}. ${messageOf(object)}`,
        );
    await sleep(POLL_MS);
  }
}

async function refreshSets(batch: Batch, isWanted: (set: LiveObject) => boolean): Promise<void> {
  const sets = (await listOf(batch, "applicationsets")).filter(isWanted);
  await Promise.all(sets.map((set) => annotate(batch.argo.cluster, set, "application-set-refresh", "true")));
  if (sets.length > 0) await batch.argo.startSetController();
  await waitFor(batch, "generating", async () => {
    const current = await listOf(batch, "applicationsets");
    const owners = new Set(current.map(({ metadata }) => metadata.uid));
    const awaitingCollection = (await listOf(batch, "applications")).filter(
      ({ metadata }) =>
        !metadata.deletionTimestamp && metadata.ownerReferences?.some(({ uid }) => !owners.has(uid)),
    );
    return [...current.filter((set) => annotationOf(set, "application-set-refresh")), ...awaitingCollection];
  });
}

function isBusy(app: LiveObject): boolean {
  if (isSkipped(app)) return false;
  const isSyncing = (!!app.operation || operationOf(app).phase === "Running") && !isBlockedByWindow(app);
  return isSyncing || !!app.metadata.deletionTimestamp || !!annotationOf(app, "refresh");
}

/** The controller removes the annotation after it has compared, and has started any sync that is due. */
async function refreshApplications(
  batch: Batch,
  isWanted: (app: LiveObject) => boolean,
  confirmed: Set<string>,
) {
  const { cluster } = batch.argo;
  const apps = (await listOf(batch, "applications")).filter((app) => isWanted(app) && !isSkipped(app));
  await Promise.all(apps.map((app) => annotate(cluster, app, "refresh", "normal")));
  await batch.argo.startApplicationController();
  let polls = 0;
  await waitFor(batch, "syncing", async () => {
    const busy = (await listOf(batch, "applications")).filter(isBusy);
    for (const app of busy.filter(awaitsConfirmation)) {
      confirmed.add(app.metadata.name);
      await annotate(cluster, app, "deletion-approved", new Date().toISOString());
    }
    // A sync that waits, or a deletion, may go on only with the next periodic refresh. This stands in for that.
    if (++polls % 10 === 0)
      for (const app of busy.filter(
        (each) => each.metadata.deletionTimestamp || /^waiting/i.test(messageOf(each)),
      ))
        await annotate(cluster, app, "refresh", "normal");
    return busy;
  });
}

async function marksOf(batch: Batch): Promise<Map<string | undefined, string>> {
  const marks = new Map<string | undefined, string>();
  for (const object of [
    ...(await listOf(batch, "applicationsets")),
    ...(await listOf(batch, "applications")),
  ]) {
    const scenario = batch.scenarioOf(object);
    const mark = JSON.stringify([object.metadata.uid, object.spec, syncIdOf(object)]);
    marks.set(scenario, (marks.get(scenario) ?? "") + mark);
  }
  return marks;
}

export type Snapshot = {
  readonly objects: readonly LiveObject[];
  /** The Applications that waited for a confirmation on the way here. */
  readonly confirmed: ReadonlySet<string>;
};

/** Refreshes each of the scenarios until a refresh starts no sync and changes no Application. */
export async function settle(batch: Batch, scenarios: readonly (string | undefined)[]): Promise<Snapshot> {
  const confirmed = new Set<string>();
  for (let pending = scenarios; pending.length > 0; ) {
    const isPending = (object: LiveObject) => pending.includes(batch.scenarioOf(object));
    const before = await marksOf(batch);
    await refreshSets(batch, isPending);
    await refreshApplications(batch, isPending, confirmed);
    const after = await marksOf(batch);
    pending = scenarios.filter((name) => before.get(name) !== after.get(name));
  }
  let objects: LiveObject[] = [];
  await waitFor(batch, "its deletion", async () => {
    objects = (await batch.argo.cluster.everything()).filter(batch.scenarioOf);
    return objects.filter(({ metadata }) => metadata.deletionTimestamp);
  });
  return { objects, confirmed };
}

/** As `argocd app sync` does. It prunes if the Application's automated sync would. */
export async function syncByHand(batch: Batch, apps: readonly LiveObject[]): Promise<Snapshot> {
  for (const app of apps) {
    const policy = at(app, "spec", "syncPolicy");
    const sync = { prune: prunesByItself(app), syncOptions: at(policy, "syncOptions") };
    await batch.argo.cluster.patch(argoPath("applications", app.metadata.name), {
      operation: { initiatedBy: { username: "suite" }, sync },
      status: { operationState: null },
    });
  }
  return settle(batch, apps.map(batch.scenarioOf));
}
