import { withoutEmptyConditions } from "../../argo/application/status.ts";
import type { Problem } from "../../base/failure.ts";
import type { JsonObject } from "../../base/json.ts";
import { deletionsBetween, withDeletions } from "../../base/merge-patch.ts";
import { basisOf } from "../../desired/application/unaffected.ts";
import { outcomeOfProblem } from "../../plan/model/plan.ts";
import { statusOf } from "../state/application-status.ts";
import { publishedRevision } from "../state/fleet.ts";
import type { ApplicationRecord, LastChange, Revision, RunEntry } from "../state/records.ts";
import type { TaskContext } from "./publish.ts";

export type State = { readonly record: ApplicationRecord; readonly revision?: Revision };

export function noteChange(
  before: State,
  after: State,
  { needsPatch, planProblem }: { needsPatch: boolean; planProblem?: Problem },
  { run, fleet }: TaskContext,
): ApplicationRecord {
  const status = ({ record, revision }: State) =>
    withoutEmptyConditions(statusOf(record, revision, fleet.pointers));
  // What this run did before it was interrupted still belongs in its patch.
  const earlier = before.record.lastChange?.run === run ? before.record.lastChange.deletions : undefined;
  const deletions = needsPatch
    ? withDeletions(deletionsBetween(status(before), status(after)), earlier ?? {})
    : earlier;
  return { ...after.record, lastChange: { ...changeBy(run, before.record), deletions, planProblem } };
}

/** Notes how an application stood before a run first changed it, for the run's plan. */
export function changeBy(run: string, { lastChange, checked, problem }: ApplicationRecord): LastChange {
  if (lastChange?.run === run) return { run, before: lastChange.before };
  const basis = basisOf(checked);
  return { run, before: basis === undefined ? undefined : { basis, problem } };
}

export async function report(
  { record, revision }: State,
  { ports, run, fleet }: TaskContext,
): Promise<RunEntry> {
  const { namespace, name } = record.application.metadata;
  const change = record.lastChange?.run === run ? record.lastChange : undefined;
  const problem = record.problem ?? change?.planProblem;
  let patch: { status: JsonObject } | undefined;
  if (change?.deletions) {
    const status = statusOf(
      record,
      revision ?? (await publishedRevision(ports.store, record)),
      fleet.pointers,
    );
    patch = { status: withDeletions(withoutEmptyConditions(status), change.deletions) };
  }
  if (!problem) return { namespace, name, outcome: change ? "planned" : "unaffected", patch };
  return {
    namespace,
    name,
    outcome: outcomeOfProblem(problem),
    code: problem.code,
    message: problem.message,
    patch,
  };
}
