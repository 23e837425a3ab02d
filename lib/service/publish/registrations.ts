import { settingsOf } from "../../argo/installation/clusters.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { registrationId } from "../../argo/installation/registrations.ts";
import { equal } from "../../base/json.ts";
import { clusterId, normaliseServer } from "../../kube/identity.ts";
import { queuedAt } from "../runs/runs.ts";
import { type Fleet, idOf, setIdOf, withRecords } from "../state/fleet.ts";
import type {
  ApplicationRecord,
  DefinitionRecord,
  DirectOrigin,
  QueuedRun,
  SetRecord,
} from "../state/records.ts";
import type { Store } from "../state/store.ts";
import { writeAll } from "../state/write-all.ts";

/** Stores what a run registers or unregisters, and gives the fleet as it then is. Doing it again changes nothing. */
export async function applyRegistrations(
  store: Store,
  fleet: Fleet,
  { id, trigger }: QueuedRun,
  fence: number,
): Promise<Fleet> {
  if (trigger.kind !== "register") return fleet;
  const { importedFrom, removals } = trigger;
  const origin: DirectOrigin = { kind: "direct", ...(importedFrom && { imported: true }) };
  const stands = (before: DefinitionRecord) => equal(before.origin, origin) && !before.removal;

  const registrations = await storeRegistrations(
    store,
    fleet,
    trigger.registrations.filter((entry) => !fleet.registrations.some((stored) => equal(entry, stored))),
    fence,
  );

  const applications = [
    ...trigger.applications.flatMap((application): ApplicationRecord[] => {
      const before = fleet.applications.get(idOf({ application }));
      if (before && stands(before) && equal(before.application, application)) return [];
      return [{ ...before, application, origin, removal: undefined }];
    }),
    ...markedForRemoval(removals?.applications, fleet.applications),
  ];
  await writeAll(applications, (record) => store.putApplication(record, fence));

  const sets = [
    ...(trigger.sets ?? []).flatMap((set): SetRecord[] => {
      const before = fleet.sets.get(setIdOf({ set }));
      if (before && stands(before) && equal(before.set, set)) return [];
      return [{ ...before, set, origin, removal: undefined }];
    }),
    ...markedForRemoval(removals?.sets, fleet.sets),
  ];
  await writeAll(sets, (record) => store.putSet(record, fence));

  if (importedFrom) await store.noteImport({ ...importedFrom, at: queuedAt(id) });
  return withRecords({ ...fleet, registrations }, applications, sets);
}

/** One that a parent or a set has taken over since an earlier attempt stays. */
function markedForRemoval<Each extends DefinitionRecord>(
  ids: readonly string[] = [],
  records: ReadonlyMap<string, Each>,
): Each[] {
  return ids
    .flatMap((id) => records.get(id) ?? [])
    .filter(({ origin, removal }) => origin.kind === "direct" && !removal)
    .map((record) => ({ ...record, removal: "pending" }));
}

/** Writes registrations and the settings of the clusters that they touch, and gives all registrations. */
export async function storeRegistrations(
  store: Store,
  fleet: Fleet,
  changed: readonly Registration[],
  fence: number,
): Promise<Registration[]> {
  const stored = new Map(fleet.registrations.map((entry) => [registrationId(entry), entry]));
  const replaced = changed.flatMap((entry) => stored.get(registrationId(entry)) ?? []);
  for (const entry of changed) stored.set(registrationId(entry), entry);
  const registrations = [...stored.values()].filter(({ type }) => type !== "removed");

  // Settings go first: until a Secret's registration is replaced, it still tells which server it leaves.
  const servers = new Set(clustersOf([...replaced, ...changed]).map(({ server }) => normaliseServer(server)));
  const clusters = clustersOf(registrations);
  await writeAll(servers, (server) =>
    store.putClusterSettings(clusterId(server), settingsOf(server, clusters), fence),
  );
  await writeAll(changed, (entry) => store.putRegistration(entry, fence));
  return registrations;
}
