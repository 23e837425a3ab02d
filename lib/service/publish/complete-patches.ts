import pLimit from "p-limit";
import { withDeletions } from "../../base/merge-patch.ts";
import { applicationId } from "../../kube/identity.ts";
import { outcomeOfProblem } from "../../plan/model/plan.ts";
import { statusOf } from "../state/application-status.ts";
import type { Fleet } from "../state/fleet.ts";
import { objectStatusesOf } from "../state/object-status.ts";
import type { RunEntry } from "../state/records.ts";
import { publishedRevision, revisionBeforeRun } from "../state/revisions.ts";
import type { Store } from "../state/store.ts";
import { APPLICATIONS_AT_ONCE } from "./publish.ts";

/**
 * Adds to a run's patches what only the objects' items tell: drift, and other applications' claims. An
 * application that began or ceased to share an object gets a patch too, though nothing of its own has changed.
 */
export async function completePatches(
  entries: ReadonlyMap<string, RunEntry>,
  { run, before, after }: { run: string; before: Fleet; after: Fleet },
  store: Store,
): Promise<RunEntry[]> {
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const completed = new Map(entries);
  const neighbours = new Set<string>();

  async function complete(id: string) {
    const [record, entry] = [after.applications.get(id), entries.get(id)];
    const revision = record && (await publishedRevision(store, record));
    if (!record || !revision) return [];
    const standing = await objectStatusesOf(store, id, revision);
    const status = statusOf(record, revision, after.pointers, standing);
    const { namespace, name } = record.application.metadata;
    const { problem } = record;
    const outcome = problem ? outcomeOfProblem(problem) : "unaffected";
    const patch = { status: withDeletions(status, entry?.patch?.status ?? {}) };
    completed.set(id, { ...(entry ?? { namespace, name, outcome, message: problem?.message }), patch });
    return standing;
  }

  const changed = [...entries.values()].filter(({ patch, released }) => patch || released).map(applicationId);
  await limit.map(changed, async (id) => {
    const earlier = before.applications.get(id);
    const [standing, previous] = await Promise.all([
      complete(id),
      earlier &&
        publishedRevision(store, earlier).then((latest) => revisionBeforeRun(store, id, latest, run)),
    ]);
    const left = new Set(previous?.objects.map((object) => object.id));
    const joined = standing.filter(({ object }) => !left.delete(object.id));
    for (const { sharedWith } of joined) for (const other of sharedWith) neighbours.add(other);
    for (const { claims } of await store.readObjects([...left]))
      for (const claim of claims) neighbours.add(claim.application);
  });
  for (const id of changed) neighbours.delete(id);
  await limit.map([...neighbours], complete);
  return [...completed.values()];
}
