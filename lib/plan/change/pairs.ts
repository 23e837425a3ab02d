import pLimit from "p-limit";
import { Failure } from "../../base/failure.ts";
import type { Version } from "../application.ts";
import { type Entry, isUnaffected } from "./entry.ts";
import type { PlanPorts, RepositoryChange } from "./ports.ts";
import type { Snapshot } from "./snapshot.ts";
import { isTouched, readsChange } from "./touched.ts";
import { renderingAmong } from "./versions.ts";

/** One application on both sides. `present` is its latest. */
export type Pair = {
  readonly id: string;
  readonly present: Entry;
  readonly old?: Entry;
  readonly next?: Entry;
};

export type Changed = {
  readonly state: "changed";
  readonly pair: Pair;
  readonly old?: Version;
  readonly next?: Version;
  readonly notes: readonly string[];
};

export type Sorted =
  | Changed
  | { readonly state: "unaffected"; readonly pair: Pair }
  | { readonly state: "failed"; readonly pair: Pair; readonly failure: Failure; readonly untouched: boolean };

const AT_ONCE = 32;

export function pairUp(base: Snapshot, head: Snapshot): Pair[] {
  const present = new Map([...base.entries, ...head.entries]);
  return [...present].map(([id, entry]) => ({
    id,
    present: entry,
    old: base.entries.get(id),
    next: head.entries.get(id),
  }));
}

/** Tells the unaffected from the failing, and renders the rest on both sides. */
export async function sortOut(
  pairs: readonly Pair[],
  { change, base, head }: { change: RepositoryChange; base: Snapshot; head: Snapshot },
  ports: PlanPorts,
): Promise<Sorted[]> {
  const limit = pLimit(AT_ONCE);
  const unaffected = await limit.map(pairs, ({ old, next }) => isUnaffected(old, next, ports));
  // The service has the schemas of the unaffected ones stored.
  const definers = pairs.filter((_, index) => !ports.stored || !unaffected[index]);
  const renderOld = renderingAmong(
    definers.flatMap(({ old }) => old ?? []),
    ports,
  );
  const renderNext = renderingAmong(
    definers.flatMap(({ next }) => next ?? []),
    ports,
  );

  async function sort(pair: Pair, isSame: boolean): Promise<Sorted> {
    const { id, old: before, next: after } = pair;
    const broken = head.children.get(id);
    if (isSame)
      return broken instanceof Failure
        ? { state: "failed", pair, failure: broken, untouched: true }
        : { state: "unaffected", pair };

    const [old, next] = await Promise.all([before && renderOld(before), after && renderNext(after)]);
    const failure = next instanceof Failure ? next : broken instanceof Failure ? broken : undefined;
    if (failure) {
      const failedBefore = old instanceof Failure || base.children.get(id) instanceof Failure;
      const isUnreadable =
        (await after?.inputs()) instanceof Failure && (await before?.inputs()) instanceof Failure;
      const untouched =
        failedBefore && isUnreadable && !!before && !!after && !isTouched(before, after, change);
      // A comment on one repository must not tell of the applications of another.
      if (untouched && ports.stored && !readsChange(after, change)) return { state: "unaffected", pair };
      return { state: "failed", pair, failure, untouched };
    }
    const rendered = next instanceof Failure ? undefined : next;
    const notes = rendered?.notes ?? [];
    if (!(old instanceof Failure)) return { state: "changed", pair, old, next: rendered, notes };

    const lastGood = await ports.stored?.lastGood(pair.present.application);
    // With nothing to go by, a removal would read as "no changes".
    if (!lastGood && (!rendered || old.kind === "unavailable"))
      return {
        state: "failed",
        pair,
        failure: new Failure(old.kind, `on the base: ${old.message}`),
        untouched: false,
      };
    const instead = lastGood
      ? "it is compared with its last good revision"
      : "all its objects are shown as new";
    return {
      state: "changed",
      pair,
      old: lastGood,
      next: rendered,
      notes: [`the base fails, so ${instead}: ${old.message}`, ...notes],
    };
  }

  let done = 0;
  return limit.map(pairs, (pair, index) =>
    sort(pair, unaffected[index] ?? false).finally(() => ports.progress?.("rendering", ++done, pairs.length)),
  );
}
