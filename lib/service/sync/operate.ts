import { describeObject, timestamp } from "../../kube/manifest.ts";
import { retryOperation, retrySeconds } from "../../sync/operation.ts";
import type { Operation, Result } from "../../sync/record.ts";
import type { BasePass, Pass } from "./context.ts";
import { deleteEndedHooks } from "./hooks.ts";
import { type Healing, runHooksOf, runStages, waitsOrFailed } from "./stages.ts";

const MAX_NAMED_RESULTS = 3;
const MAX_MESSAGE_LENGTH = 2000;

/** The objects of this pass that wait, or that failed, in one line. Undefined if there are none. */
export function describeResults({ results }: BasePass, action: Extract<Result["action"], "wait" | "fail">) {
  const matching = [...results.values()].filter((result) => result.action === action);
  const named = matching
    .slice(0, MAX_NAMED_RESULTS)
    .map((each) => `${describeObject(each)}: ${each.message}`);
  const more =
    matching.length > MAX_NAMED_RESULTS ? ` (and ${matching.length - MAX_NAMED_RESULTS} more)` : "";
  return named.length > 0 ? named.join("; ").slice(0, MAX_MESSAGE_LENGTH) + more : undefined;
}

export function endOperation(
  { journal, ports }: BasePass,
  phase: "Succeeded" | "Failed",
  message: string,
): void {
  journal.noteOperation({ phase, message, finishedAt: timestamp(ports.clock.now()), retryAt: undefined });
}

/** One pass of a running operation. */
export async function operate(stored: Operation, healing: Healing, pass: Pass): Promise<void> {
  const { journal, cluster, ports } = pass;
  if (stored.retryAt !== undefined && ports.clock.now() < stored.retryAt) return;
  const operation = stored.retryAt === undefined ? stored : retryOperation(stored);
  journal.note({ operation });

  const isDone = !operation.failure && (await runStages(operation, healing, pass));
  const failure = operation.failure ?? describeResults(pass, "fail");
  if (!operation.failure) noteResults(operation, pass);
  if (failure) return fail(operation, failure, pass);
  if (isDone) await deleteEndedHooks("succeeded", pass);
  if (isDone && !cluster.outage) return endOperation(pass, "Succeeded", "successfully synced");
  journal.noteOperation({ message: `waiting for ${describeResults(pass, "wait") ?? cluster.outage}` });
}

/** Keeps the writes of earlier passes in the results, but drops their waits and failures. */
function noteResults({ results: earlier }: Operation, { journal, results }: BasePass): void {
  const lasting = Object.entries(earlier).filter(([, result]) => !waitsOrFailed(result));
  const latest = [...results].filter(([, { action }]) => action !== "wait" && action !== "hook");
  journal.noteOperation({ results: Object.fromEntries([...lasting, ...latest]) });
}

async function fail(operation: Operation, failure: string, pass: Pass): Promise<void> {
  const { journal, ports, application } = pass;
  journal.noteOperation({ failure, message: `waiting for the SyncFail hooks, after ${failure}` });
  // As in Argo CD, a sync that is forbidden or fails its dry run starts no hook.
  if (journal.record.operation?.check !== "failed" && (await runHooksOf("SyncFail", pass)) === "running")
    return;
  await deleteEndedHooks("failed", pass);
  const seconds = retrySeconds(application, operation);
  if (seconds === undefined) return endOperation(pass, "Failed", failure);
  const retryAt = ports.clock.now() + seconds * 1000;
  journal.noteOperation({
    retryAt,
    message: `retry ${operation.retries + 1} is at ${timestamp(retryAt)}, after ${failure}`,
  });
}
