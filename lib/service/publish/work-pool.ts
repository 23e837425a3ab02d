import pLimit from "p-limit";
import type { BatchResult, Reconciled, Task } from "../state/batch-store.ts";
import { reconcileApplication } from "./application.ts";
import { APPLICATIONS_AT_ONCE, type RunContext } from "./publish.ts";

const BATCH_SIZE = 100;
// Every helper writes to the same partition of applications, and fetches from the same forge.
const MAX_HELPERS = 16;
const POLL_MILLISECONDS = 500;

type Job = Task & { settle(outcome: Promise<Reconciled>): void };

/**
 * Reconciles one round's applications: here, and where a backlog forms, in batches that other workers are woken
 * for. A batch that nobody takes is taken back, so a lost message costs only time.
 */
export function openWorkPool(context: RunContext): (task: Task) => Promise<Reconciled> {
  const { ports, run, lease, round, budget } = context;
  const { store, queue, clock, batchSize = BATCH_SIZE } = ports;
  // No more than a helper has in hand, so that a small batch size shares out a small fleet.
  const here = pLimit(Math.min(APPLICATIONS_AT_ONCE, batchSize));
  const [elsewhere, takingBack] = [pLimit(MAX_HELPERS), pLimit(1)];
  const backlog: Job[] = [];
  const running = new Set<Promise<unknown>>();
  const hasSurplus = () => backlog.length >= 2 * batchSize;
  const nextJob = () =>
    backlog.splice(
      Math.max(
        0,
        backlog.findIndex(({ record }) => budget.isFresh(record)),
      ),
      1,
    )[0];
  let offered = 0;

  async function work(job: Job | undefined): Promise<void> {
    if (!job) return;
    const outcome = (async () => {
      budget.stopIfOver();
      return budget.note(job.record, await reconcileApplication(job.record, job.resolved, context));
    })();
    job.settle(outcome);
    const ended = outcome.catch(() => {});
    running.add(ended);
    await ended;
    running.delete(ended);
  }

  /** One at a time, and only for want of other work. */
  const takeBack = (id: string, jobs: readonly Job[]) =>
    takingBack(async () => {
      if (here.pendingCount > 0 || !(await store.takeBatch(id, 0))) return false;
      for (const job of jobs) void here(work, job);
      return true;
    });

  /** Undefined if it was taken back. */
  async function awaitHelper(id: string, jobs: readonly Job[]): Promise<BatchResult | undefined> {
    for (let checkedAt = clock.now(); ; ) {
      await (running.size > 0 ? Promise.race(running) : undefined);
      budget.stopIfOver();
      if (here.pendingCount > 0 && clock.now() < checkedAt + POLL_MILLISECONDS) continue;
      checkedAt = clock.now();
      const { heldUntil, result } = await store.checkBatch(id);
      if (result) return result;
      if (heldUntil === undefined && (await takeBack(id, jobs))) return undefined;
      // It may only have stalled. Nothing but a higher fence, and so another attempt, can shut it out.
      if (heldUntil !== undefined && heldUntil < checkedAt) throw new Error("a worker has left its batch");
      if (running.size === 0) await clock.sleep(POLL_MILLISECONDS);
    }
  }

  async function shareOut(): Promise<void> {
    if (!hasSurplus()) return;
    const jobs = backlog.splice(-batchSize);
    const id = `${run}#${lease.fence}#${round}#${offered++}`;
    try {
      budget.stopIfOver();
      const tasks = jobs.map(({ record, resolved }) => ({ record, resolved }));
      await store.offerBatch({ id, run, fence: lease.fence, round, tasks }, clock.now());
      await queue.wake(0).catch(() => {});
      const result = await awaitHelper(id, jobs);
      // What is left expires.
      await store.dropBatch(id).catch(() => {});
      for (const [index, job] of result ? jobs.entries() : []) {
        const done = result?.[index];
        if (done) job.settle(Promise.resolve(budget.note(job.record, done)));
        else void here(work, job);
      }
    } catch (error) {
      for (const job of jobs) job.settle(Promise.reject(error));
    }
  }

  return (task) =>
    new Promise((settle) => {
      backlog.push({ ...task, settle });
      void here(() => work(nextJob()));
      if (hasSurplus()) void elsewhere(shareOut);
    });
}
