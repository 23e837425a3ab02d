import pLimit from "p-limit";
import { Failure } from "../../base/failure.ts";
import type { Resolved } from "../../desired/evaluate.ts";
import { ancestorsOf } from "../../desired/fleet/lineage.ts";
import { applicationId } from "../../kube/identity.ts";
import { resolveApplication } from "../clusters/context.ts";
import { isUnaffected, reconcileApplication } from "../publish/application.ts";
import type { Pending, Progress } from "../publish/publish.ts";
import { APPLICATIONS_AT_ONCE, type RunContext } from "../publish/publish.ts";
import { report } from "../publish/report.ts";
import { followersByPointer } from "../publish/scope.ts";
import { expandSets } from "../publish/sets.ts";
import { openWorkPool } from "../publish/work-pool.ts";
import type { Reconciled } from "../state/batch-store.ts";
import { checkedCommits, type Fleet, idOf, ownerOf, setIdOf, withRecords } from "../state/fleet.ts";
import type { ApplicationRecord, DefinitionRecord } from "../state/records.ts";

type Round = { readonly fleet: Fleet; readonly reconciled: readonly string[]; readonly deferred: Pending };

/** Expands sets and reconciles applications. Those below an application of this round are left for a later one. */
export async function runRound(pending: Pending, progress: Progress, context: RunContext): Promise<Round> {
  const { world, lease } = context;
  const { fleet } = world;
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const crew = openWorkPool(context);
  const joined = new Set(pending.applications);
  const work = new Map<string, Promise<Reconciled | "leaving" | "deferred">>();
  const mustWait = (record: DefinitionRecord) => ancestorsOf(record, fleet).some((id) => joined.has(id));
  let followers: ReturnType<typeof followersByPointer> | undefined;

  const sets = [...new Set(pending.sets)].flatMap((id) => fleet.sets.get(id) ?? []);
  const [ready, waiting] = [sets.filter((set) => !mustWait(set)), sets.filter(mustWait)];
  const expanding = new Set(ready.map(setIdOf));
  const expansion = expandSets(ready, context);

  function include(records: readonly ApplicationRecord[]): void {
    for (const record of records) joined.add(idOf(record));
    for (const record of records.filter((each) => !work.has(idOf(each)))) {
      const result = mustWait(record) ? Promise.resolve("deferred" as const) : reconcile(record);
      // It is awaited below; until then a failure must not count as unhandled.
      result.catch(() => {});
      work.set(idOf(record), result);
    }
  }

  async function reconcile(known: ApplicationRecord): Promise<Reconciled | "leaving"> {
    // Only generated applications wait for the generators, which may change or remove them.
    const record = expanding.has(ownerOf(known) ?? "")
      ? ((await expansion).applications.get(idOf(known)) ?? known)
      : known;
    if (record.removal) return "leaving";
    // Resolving takes no slot, so a repository that hangs delays only its own applications.
    const resolved = await resolveApplication(record.application, world);
    if (!(resolved instanceof Failure)) noteMoves(record, resolved);
    const settled = await limit(async () => {
      if (await isUnaffected(record, resolved, context))
        return { record, entry: await report({ record }, context) };
      return resolved instanceof Failure ? reconcileApplication(record, resolved, context) : { resolved };
    });
    return "resolved" in settled ? crew({ record, ...settled }) : settled;
  }

  /** A pointer speaks for all its followers, so it can move only if every one of them joins the run. */
  function noteMoves(record: ApplicationRecord, { sources }: Resolved): void {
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
      include((followers.get(id) ?? []).filter((follower) => !progress.applications.has(idOf(follower))));
    }
  }

  include(pending.applications.flatMap((id) => fleet.applications.get(id) ?? []));
  // If this fails, so do the lines below, once nothing is running.
  await expansion.then(
    ({ applications }) => include([...applications.values()]),
    () => {},
  );
  // A Map's iterator also visits what is added on the way.
  for (const result of work.values()) await result.catch(() => {});
  const expanded = await expansion;
  const results = await Promise.all(work.values());

  const done = results.filter((result) => typeof result !== "string");
  const deferred = [...work.keys()].filter((_, index) => results[index] === "deferred");
  for (const entry of expanded.entries) progress.sets.set(applicationId(entry), entry);
  for (const { entry } of done) progress.applications.set(applicationId(entry), entry);
  // One that was done in an earlier round and must wait now has to be done again.
  for (const id of deferred) progress.applications.delete(id);
  for (const set of waiting) progress.sets.delete(setIdOf(set));
  return {
    fleet: withRecords(
      fleet,
      [...expanded.applications.values(), ...done.map(({ record }) => record)],
      expanded.sets,
    ),
    reconciled: done.map(({ record }) => idOf(record)),
    deferred: { applications: deferred, sets: waiting.map(setIdOf) },
  };
}
