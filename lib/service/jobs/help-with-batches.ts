import pLimit from "p-limit";
import { allFinished, batched } from "../../base/concurrency.ts";
import { openContext, type WorkerContext } from "../clusters/context.ts";
import { LEASE_MILLISECONDS, type Lease } from "../ports/lease.ts";
import { describeError, forRun } from "../ports/logging.ts";
import type { Ports } from "../ports/ports.ts";
import { reconcileApplication } from "../publish/application.ts";
import { APPLICATIONS_AT_ONCE } from "../publish/publish.ts";
import type { Batch, BatchResult } from "../state/batch-store.ts";
import { loadFleet, type StoredFleet } from "../state/fleet.ts";
import { type Store, Superseded } from "../state/store.ts";

/** Does the batches that the lease's holder offers, until none is open or the clock passes `stopAt`. */
export async function helpWithBatches(ports: Ports, stopAt: number): Promise<void> {
  const { store, queue, clock } = ports;
  const contextFor = keepingContext();
  while (clock.now() < stopAt) {
    const [first, ...others] = await store.listOpenBatches();
    if (!first) return;
    if (!(await store.takeBatch(first.id, clock.now() + LEASE_MILLISECONDS))) continue;
    const batch = first.fence === (await store.latestFence()) && (await store.getBatch(first.id));
    if (!batch) {
      await store.dropBatch(first.id);
      continue;
    }
    // One invocation may have been handed several of the messages that were meant for others.
    if (others.length > 0) await queue.wake(0).catch(() => {});
    const own = forRun(ports, batch.run);
    if (!(await workOn(batch, own, () => contextFor(batch, own), stopAt))) return;
  }
}

/** False if it was interrupted. */
async function workOn(batch: Batch, ports: Ports, context: () => Promise<WorkerContext>, stopAt: number) {
  const { store, clock, log } = ports;
  const beat = () => store.holdBatch(batch.id, clock.now() + LEASE_MILLISECONDS).catch(() => {});
  const heartbeat = setInterval(beat, LEASE_MILLISECONDS / 3).unref();
  try {
    const result = await reconcileAll(batch, ports, await context(), stopAt);
    await store.finishBatch(batch.id, result, clock.now());
    log.info("batch done", { applications: result.filter(Boolean).length });
    return true;
  } catch (error) {
    if (!(error instanceof Superseded)) log.error("batch interrupted", describeError(error));
    await store.holdBatch(batch.id, 0);
    return false;
  } finally {
    clearInterval(heartbeat);
  }
}

function reconcileAll(
  batch: Batch,
  ports: Ports,
  context: WorkerContext,
  stopAt: number,
): Promise<BatchResult> {
  const { run, round, fence, tasks } = batch;
  const task = { ...context, ports, run, round, lease: borrowedLease(ports.store, fence) };
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  return allFinished(
    tasks.map(({ record, resolved }) =>
      limit(() => (ports.clock.now() < stopAt ? reconcileApplication(record, resolved, task) : null)),
    ),
  );
}

/** It is confirmed by a read. A renewal would keep it from a successor after its holder has died. */
function borrowedLease(store: Store, fence: number): Pick<Lease, "fence" | "confirm"> {
  const confirm = batched<void, void>(async () => {
    if ((await store.latestFence()) !== fence) throw new Superseded("a later lease has taken over");
  });
  return { fence, confirm };
}

// A warm worker, or several invocations in one process, read the fleet once for a round.
const fleets = new WeakMap<Store, { readonly stage: string; readonly fleet: Promise<StoredFleet> }>();

function keepingContext(): (batch: Batch, ports: Ports) => Promise<WorkerContext> {
  let last: WorkerContext | undefined;
  return async ({ fence, round }, ports) => {
    const stage = `${fence} ${round}`;
    const known = fleets.get(ports.store);
    const loading = known?.stage === stage ? known : { stage, fleet: loadFleet(ports.store) };
    fleets.set(ports.store, loading);
    const fleet = await loading.fleet.catch((error) => {
      fleets.delete(ports.store);
      throw error;
    });
    if (last?.fleet !== fleet) last = await openContext(ports, fleet);
    return last;
  };
}
