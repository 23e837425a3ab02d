import type { Named } from "../../argo/application/metadata.ts";
import type { ApplicationSet } from "../../argo/appset/application-set.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { registrationId } from "../../argo/installation/registrations.ts";
import { parentsIn, planAdoption, renderingIn } from "../../desired/adoption.ts";
import { applicationId } from "../../kube/identity.ts";
import type { Ports } from "../ports/ports.ts";
import { type Fleet, idOf, leavingIn, parentOf, setIdOf, withRecords } from "../state/fleet.ts";
import type { AdoptionIntent } from "../state/records.ts";
import { writeAll } from "../state/write-all.ts";
import type { Pending, RunContext } from "./publish.ts";
import { storeRegistrations } from "./registrations.ts";
import { tombstoneOf } from "./release.ts";

type Adopted = {
  readonly fleet: Fleet;
  /** All children of these parents, and those among them that were just written. */
  readonly children: Pending;
  readonly changed: Pending;
  readonly changedClusters: boolean;
};

const named = ({ namespace, name }: Named): Named => ({ namespace, name });

/** Stores what the reconciled applications render, and marks for removal what they, or parents that are gone, no longer do. */
export async function adoptChildren(
  reconciled: readonly string[],
  { ports: { store }, lease, world }: RunContext,
): Promise<Adopted> {
  const known = parentsIn(world.fleet);
  const stored = world.fleet.applications;
  const orphaning = [...known].filter((id) => !stored.has(id) || stored.get(id)?.removal);
  const parents = new Set([
    ...reconciled.filter((id) => known.has(id) || stored.get(id)?.published?.hasChildren),
    ...orphaning,
  ]);
  let plan = await planAdoption([...parents], store, world.fleet);
  // A name that comes free is offered to every parent, since any may have been passed over for it.
  const frees =
    leavingIn(world.fleet).length > 0 ||
    plan.clusters.length > 0 ||
    [...plan.applications, ...plan.sets].some(({ record }) => record.removal);
  if (frees)
    plan = await planAdoption([...new Set([...parents, ...renderingIn(world.fleet)])], store, world.fleet);
  const records = <Stored>(writes: readonly { record: Stored }[]) => writes.map(({ record }) => record);
  const [applications, sets, clusters] = [
    records(plan.applications),
    records(plan.sets),
    records(plan.clusters),
  ];

  let { fleet } = world;
  if (applications.length + sets.length + clusters.length > 0) {
    // In the order that an application is published in, and for the same reason.
    const intent = {
      applications: applications.map(({ application }) => named(application.metadata)),
      sets: sets.map(({ set }) => named(set.metadata)),
      clusters: clusters.map(named),
    };
    await store.putAdoptionIntent(intent, lease.fence);
    await lease.confirm();
    const registrations = await storeRegistrations(store, fleet, clusters, lease.fence);
    await writeAll(applications, (record) => store.putApplication(record, lease.fence));
    await writeAll(sets, (record) => store.putSet(record, lease.fence));
    await store.putAdoptionIntent(undefined, lease.fence);
    fleet = withRecords({ ...fleet, registrations }, applications, sets);
  }

  const childrenAmong = (stored: Fleet["applications"] | Fleet["sets"]) =>
    [...stored].filter(([, record]) => parents.has(parentOf(record) ?? "")).map(([id]) => id);
  return {
    fleet,
    children: { applications: childrenAmong(fleet.applications), sets: childrenAmong(fleet.sets) },
    changed: { applications: applications.map(idOf), sets: sets.map(setIdOf) },
    changedClusters: clusters.length > 0,
  };
}

/** Writes all that an interrupted adoption listed as it now is, or as a tombstone, which fences that worker off. */
export async function repairAdoption(
  intent: AdoptionIntent,
  fleet: Fleet,
  { store, clock }: Ports,
  fence: number,
): Promise<void> {
  const origin = { kind: "direct" } as const;
  await writeAll(intent.applications, (child) => {
    const record = fleet.applications.get(applicationId(child));
    return record
      ? store.putApplication(record, fence)
      : store.buryApplication(tombstoneOf(child, origin), fence, clock.now());
  });
  await writeAll(intent.sets, (metadata) => {
    const set: ApplicationSet = {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "ApplicationSet",
      metadata,
      spec: { generators: [], template: {} },
    };
    return store.putSet(fleet.sets.get(applicationId(metadata)) ?? { set, origin, removal: "done" }, fence);
  });
  const clusters = intent.clusters.map((child): Registration => {
    const removed = { type: "removed", ...child } as const;
    return fleet.registrations.find((entry) => registrationId(entry) === registrationId(removed)) ?? removed;
  });
  await storeRegistrations(store, fleet, clusters, fence);
  await store.putAdoptionIntent(undefined, fence);
}
