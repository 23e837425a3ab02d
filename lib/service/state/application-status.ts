import { applicationStatus, type Condition } from "../../argo/application/status.ts";
import type { JsonObject } from "../../base/json.ts";
import { isLive } from "../../desired/fleet/fleet.ts";
import type { SyncRecord } from "../../sync/record.ts";
import { withSyncStatus } from "../../sync/status.ts";
import { currentCommits, loadInstallation, loadPointers, type Pointers, publishedRevision } from "./fleet.ts";
import { type ObjectStatus, objectStatusesOf, sharedWarnings, staleAmong } from "./object-status.ts";
import type { ApplicationRecord, Revision } from "./records.ts";
import type { FleetStore, Store } from "./store.ts";

export async function findRecord(store: FleetStore, id: string): Promise<ApplicationRecord | undefined> {
  const record = await store.getApplication(id);
  return record && isLive(record) ? record : undefined;
}

export function conditionsOf(
  { problem }: ApplicationRecord,
  revision: Revision | undefined,
  objectStatuses: readonly ObjectStatus[],
): Condition[] {
  const errors: Condition[] = problem
    ? [
        {
          type: problem.kind === "invalid-spec" ? "InvalidSpecError" : "ComparisonError",
          message: problem.message,
          lastTransitionTime: problem.since,
        },
      ]
    : [];
  return [...errors, ...(revision?.warnings ?? []), ...sharedWarnings(objectStatuses)];
}

export function statusOf(
  record: ApplicationRecord,
  revision: Revision | undefined,
  pointers: Pointers,
  objectStatuses: readonly ObjectStatus[] = [],
): JsonObject {
  const compared = revision && {
    ...revision,
    revisions: currentCommits(record, pointers) ?? revision.revisions,
  };
  const status = applicationStatus(
    compared,
    conditionsOf(record, revision, objectStatuses),
    objectStatuses.filter(({ drift }) => drift.length > 0).map(({ object }) => object),
  );
  if (!record.dependency) return status;
  const { unsatisfied, unconfirmed } = record.dependency;
  const stale = staleAmong(objectStatuses);
  return { ...status, dependency: { unsatisfied, unconfirmed, ...(stale.length > 0 && { stale }) } };
}

/** Undefined unless driftgate syncs where the revision goes. */
async function syncOf(
  store: Store,
  id: string,
  revision: Revision | undefined,
): Promise<SyncRecord | undefined> {
  const sync = await store.getSync(id);
  return sync &&
    sync.server === revision?.server &&
    (await loadInstallation(store)).syncedServers.has(sync.server)
    ? sync
    : undefined;
}

/** An application as it stands now. */
export type StoredApplication = {
  readonly record: ApplicationRecord;
  readonly pointers: Pointers;
  readonly revision: Revision | undefined;
  readonly objectStatuses: readonly ObjectStatus[];
  readonly sync: SyncRecord | undefined;
};

export async function readApplication(store: Store, id: string): Promise<StoredApplication | undefined> {
  let record = await findRecord(store, id);
  while (record) {
    const pointers = await loadPointers(store, record.checked?.sources?.map(({ pointer }) => pointer) ?? []);
    // A pointer may have moved on because the application was just pinned, so look at that again.
    const again = await findRecord(store, id);
    if (again?.checked?.fence === record.checked?.fence) {
      const revision = await publishedRevision(store, record);
      const [objectStatuses, sync] = await Promise.all([
        objectStatusesOf(store, id, revision),
        syncOf(store, id, revision),
      ]);
      return { record, pointers, revision, objectStatuses, sync };
    }
    record = again;
  }
  return undefined;
}

/** The Application with its `status`. */
export async function getApplication(store: Store, id: string): Promise<JsonObject | undefined> {
  const state = await readApplication(store, id);
  if (!state) return undefined;
  const { record, pointers, revision, objectStatuses, sync } = state;
  const status = statusOf(record, revision, pointers, objectStatuses);
  return {
    ...record.application,
    status: sync && revision ? withSyncStatus(status, sync, revision) : status,
  };
}
