import { idOf } from "../../desired/fleet/fleet.ts";
import { loadFleet, type StoredFleet } from "../state/fleet.ts";
import type { QueuedRun } from "../state/records.ts";
import type { Store } from "../state/store.ts";
import { writeAll } from "../state/write-all.ts";

// Only a lease's holder changes the fleet. So if the fence has risen by just one since this worker finished
// a run, the fleet is as it left it, and a push need not read every application again.
const kept = new WeakMap<Store, { readonly fence: number; readonly fleet: StoredFleet }>();

/** Other runs read the table, and so clear any intent that a long superseded worker has left in it since. */
export async function fleetFor(run: QueuedRun, store: Store, fence: number): Promise<StoredFleet> {
  const last = kept.get(store);
  kept.delete(store);
  return last?.fence === fence - 1 && run.trigger.kind === "push" && run.attempts === 0
    ? last.fleet
    : takeOverFleet(store, fence);
}

/**
 * A stalled worker may yet finish a publication that it has listed, and writing the record as it was read before
 * that would take readers back. So it is fenced off first, and the fleet is read again.
 */
export async function takeOverFleet(store: Store, fence: number): Promise<StoredFleet> {
  const fleet = await loadFleet(store);
  const unfinished = [...fleet.applications.values()].filter(({ intent }) => intent);
  await writeAll(unfinished, (record) => store.seizeApplication(idOf(record), fence));
  return unfinished.length > 0 ? loadFleet(store) : fleet;
}

/** Call it once every write of a run has been acknowledged. */
export function keepFleet(fleet: StoredFleet, store: Store, fence: number): void {
  kept.set(store, { fence, fleet });
}
