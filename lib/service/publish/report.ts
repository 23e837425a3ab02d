import type { JsonObject } from "../../base/json.ts";
import { deletionsBetween, withDeletions } from "../../base/merge-patch.ts";
import { outcomeOfProblem } from "../../plan/model/plan.ts";
import { statusOf } from "../state/application-status.ts";
import type { ApplicationRecord, Revision, RunEntry } from "../state/records.ts";
import { publishedRevision } from "../state/revisions.ts";
import type { TaskContext } from "./publish.ts";

export type State = { readonly record: ApplicationRecord; readonly revision?: Revision };

export function noteChange(
  before: State,
  after: State,
  needsPatch: boolean,
  { run, world }: TaskContext,
): ApplicationRecord {
  const status = ({ record, revision }: State) => statusOf(record, revision, world.fleet.pointers);
  // What this run did before it was interrupted still belongs in its patch.
  const earlier = before.record.lastChange?.run === run ? before.record.lastChange.deletions : undefined;
  const deletions = needsPatch
    ? withDeletions(deletionsBetween(status(before), status(after)), earlier ?? {})
    : earlier;
  return { ...after.record, lastChange: { run, deletions } };
}

export async function report(
  { record, revision }: State,
  { ports, run, world }: TaskContext,
): Promise<RunEntry> {
  const { namespace, name } = record.application.metadata;
  const { problem } = record;
  const change = record.lastChange?.run === run ? record.lastChange : undefined;
  let patch: { status: JsonObject } | undefined;
  if (change?.deletions) {
    const status = statusOf(
      record,
      revision ?? (await publishedRevision(ports.store, record)),
      world.fleet.pointers,
    );
    patch = { status: withDeletions(status, change.deletions) };
  }
  if (!problem) return { namespace, name, outcome: change ? "planned" : "unaffected", patch };
  return { namespace, name, outcome: outcomeOfProblem(problem), message: problem.message, patch };
}
