// A push, as the evaluator sees it: each step is published as soon as it is known.

import pLimit from "p-limit";
import { Failure } from "../../base/failure.ts";
import { type Resolved, resolveApplication } from "../../desired/application/resolve.ts";
import { isUnaffected } from "../../desired/application/unaffected.ts";
import { evaluate, type RoundSteps, type Scope, type Steps } from "../../desired/evaluate.ts";
import { idOf } from "../../desired/fleet/fleet.ts";
import type { Reconciled } from "../state/batch-store.ts";
import { checkedCommits, type StoredFleet } from "../state/fleet.ts";
import type { ApplicationRecord, SetRecord } from "../state/records.ts";
import { hasSameCommits, reconcileApplication } from "./application.ts";
import { publishAdoption, storedChildren } from "./children.ts";
import { APPLICATIONS_AT_ONCE, type RunContext, type RunProgress } from "./publish.ts";
import { report } from "./report.ts";
import { followersByPointer } from "./scope.ts";
import { changesNothing, publishSet, reportSet } from "./sets.ts";
import { openWorkPool } from "./work-pool.ts";

/** Evaluates a run's scope and publishes every result. Gives the fleet as it then is, with the leaving applications still in it. */
export async function evaluateAndPublish(
  scope: Scope,
  progress: RunProgress,
  run: Omit<RunContext, "round">,
): Promise<StoredFleet> {
  const steps: Steps<ApplicationRecord, SetRecord> = {
    childrenOf: storedChildren(run.ports.store),
    startRound({ number, context, include }) {
      const fleet = { ...run.fleet, ...context.fleet };
      return roundSteps(progress, include, { ...run, round: number, fleet });
    },
  };
  return { ...run.fleet, ...(await evaluate(run.fleet, scope, steps, run)) };
}

function roundSteps(
  progress: RunProgress,
  include: (records: readonly ApplicationRecord[]) => void,
  context: RunContext,
): RoundSteps<ApplicationRecord, SetRecord> {
  const { fleet, lease, run } = context;
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const workPool = openWorkPool(context);
  let followers: ReturnType<typeof followersByPointer> | undefined;

  /** A pointer speaks for all its followers, so it can move only if every one of them joins the run. */
  function notePointerMoves(record: ApplicationRecord, { sources }: Resolved): void {
    const shown = checkedCommits(record.checked, fleet.pointers);
    for (const [index, { target, commit }] of sources.entries()) {
      const showsAnother =
        record.checked?.sources?.[index]?.pointer === target.id && shown?.[index] !== commit;
      // A resumed run writes even a pointer that looks right, to fence off its predecessor's late write.
      const stale = fleet.pointers.get(target.id)?.commit !== commit || showsAnother || progress.resumed;
      if (!stale || progress.moves.has(target.id)) continue;
      const { id, repository, revision } = target;
      progress.moves.set(id, { id, repository: repository.id, revision, commit, fence: lease.fence });
      followers ??= followersByPointer(fleet);
      include(followers.get(id) ?? []);
    }
  }

  async function reconcile(record: ApplicationRecord): Promise<Reconciled> {
    // Resolving takes no slot, so a repository that hangs delays only its own applications.
    const resolved = await resolveApplication(record.application, context);
    if (resolved instanceof Failure) return limit(reconcileApplication, record, resolved, context);
    notePointerMoves(record, resolved);
    const commits = { resolved, hasSameCommits: hasSameCommits(record, resolved, fleet) };
    const entry = await limit(
      async () =>
        !record.intent && (await isUnaffected(record, commits, context)) && report({ record }, context),
    );
    return entry ? { record, entry } : workPool({ record, resolved });
  }

  return {
    async updateApplication(known) {
      const { record, entry } = await reconcile(known);
      progress.applications.set(idOf(record), entry);
      return record;
    },
    async saveSet(update, applications) {
      const record = changesNothing(update, context)
        ? update.state
        : await publishSet(update, applications, context);
      progress.sets.set(idOf(record), reportSet(record, run));
      return record;
    },
    saveAdoption: (adoption) => publishAdoption(adoption, context),
  };
}
