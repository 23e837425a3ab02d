import type { StoredFleet } from "../state/fleet.ts";
import type { PullStore } from "../state/pull-store.ts";
import type { QueuedRun, RunResult } from "../state/records.ts";
import { repositoryRead } from "./repository.ts";

/** Leaves a run's pull request to be planned outside the installation's lease, and gives what the run says of it. */
export async function handOverPull(
  store: PullStore,
  { id, trigger }: QueuedRun,
  fleet: StoredFleet,
): Promise<Pick<RunResult, "awaitsPlan" | "message">> {
  if (trigger.kind !== "pull-request" || !trigger.forge || !trigger.pull) return {};
  const repository = repositoryRead(trigger.repositories, fleet);
  if (!repository) return { message: `no application has a source in ${trigger.repositories[0]}` };
  await store.queuePull({ run: id, forge: trigger.forge, repository, number: trigger.pull });
  return { awaitsPlan: true };
}
