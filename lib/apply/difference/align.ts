import { diffArrays } from "diff";
import { groupBy } from "../../base/json.ts";

/** An old item's index and its new counterpart's. An added item has no `oldIndex`, and a removed item no `newIndex`. */
export type Pairing = { readonly oldIndex?: number; readonly newIndex?: number };

/** An item that both sides have. */
export type Match = Required<Pairing>;

/** A stretch of the old sequence, and the stretch of the new one that takes its place. Ends are exclusive. */
export type Edit = {
  readonly oldStart: number;
  readonly oldEnd: number;
  readonly newStart: number;
  readonly newEnd: number;
};

// The search takes time proportional to the sequences' length times this limit.
const MAX_EDITS = 400;

/**
 * The shortest edit script. Beyond `MAX_EDITS`, the sequences are first split at the members that each has only once.
 * A part that is still too different becomes a single edit.
 */
export function editsBetween(old: readonly string[], next: readonly string[]): Edit[] {
  const whole = { oldStart: 0, oldEnd: old.length, newStart: 0, newEnd: next.length };
  return (
    shortestEdits(old, next, whole) ??
    gapsBetween(longestInOrder(uniqueMatches(old, next)), whole).flatMap(
      (gap) => shortestEdits(old, next, gap) ?? withoutEqualEnds(old, next, gap),
    )
  );
}

function withoutEqualEnds(old: readonly string[], next: readonly string[], stretch: Edit): Edit {
  let { oldStart, oldEnd, newStart, newEnd } = stretch;
  while (oldStart < oldEnd && newStart < newEnd && old[oldStart] === next[newStart]) {
    oldStart++;
    newStart++;
  }
  while (oldStart < oldEnd && newStart < newEnd && old[oldEnd - 1] === next[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  return { oldStart, oldEnd, newStart, newEnd };
}

/** Undefined beyond `MAX_EDITS`. */
function shortestEdits(old: readonly string[], next: readonly string[], stretch: Edit): Edit[] | undefined {
  const core = withoutEqualEnds(old, next, stretch);
  const runs = diffArrays(old.slice(core.oldStart, core.oldEnd), next.slice(core.newStart, core.newEnd), {
    maxEditLength: MAX_EDITS,
  });
  if (!runs) return undefined;

  const edits: Edit[] = [];
  let oldAt = core.oldStart;
  let newAt = core.newStart;
  for (const { added, removed, count } of runs) {
    const oldStart = oldAt;
    const newStart = newAt;
    if (!added) oldAt += count;
    if (!removed) newAt += count;
    if (!added && !removed) continue;
    const last = edits.at(-1);
    const adjoining = last?.oldEnd === oldStart && last.newEnd === newStart ? edits.pop() : undefined;
    edits.push({ oldStart, newStart, ...adjoining, oldEnd: oldAt, newEnd: newAt });
  }
  return edits;
}

/** Matches the keys that each side has exactly once, in the new order. An undefined key matches nothing. */
export function uniqueMatches(
  old: readonly (string | undefined)[],
  next: readonly (string | undefined)[],
): Match[] {
  const inOld = groupBy(old.keys(), (index) => old[index]);
  return [...groupBy(next.keys(), (index) => next[index])].flatMap(([key, [newIndex, second]]) => {
    const [oldIndex, other] = inOld.get(key) ?? [];
    const isUnique = key !== undefined && second === undefined && other === undefined;
    return isUnique && oldIndex !== undefined && newIndex !== undefined ? { oldIndex, newIndex } : [];
  });
}

/** The most matches that keep their order. `matches` are in the new order. */
export function longestInOrder(matches: readonly Match[]): Match[] {
  type Chain = { readonly match: Match; readonly before?: Chain };
  // For each length, the chain that ends at the lowest old index.
  const chains: Chain[] = [];
  for (const match of matches) {
    let low = 0;
    let high = chains.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((chains[middle]?.match.oldIndex ?? 0) < match.oldIndex) low = middle + 1;
      else high = middle;
    }
    chains[low] = { match, before: chains[low - 1] };
  }
  const longest: Match[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.before) longest.push(chain.match);
  return longest.reverse();
}

/** The stretches of `whole` before, between and after matches that are in order. Empty ones are left out. */
export function gapsBetween(matches: readonly Match[], whole: Edit): Edit[] {
  return [...matches, { oldIndex: whole.oldEnd, newIndex: whole.newEnd }].flatMap((match, i) => {
    const before = matches[i - 1];
    const oldStart = before ? before.oldIndex + 1 : whole.oldStart;
    const newStart = before ? before.newIndex + 1 : whole.newStart;
    const isEmpty = oldStart === match.oldIndex && newStart === match.newIndex;
    return isEmpty ? [] : { oldStart, oldEnd: match.oldIndex, newStart, newEnd: match.newIndex };
  });
}

/** The members that the edits leave alone. */
export function matchesOutside(edits: readonly Edit[], oldLength: number): Match[] {
  return [...edits, undefined].flatMap((edit, i) => {
    const { oldEnd = 0, newEnd = 0 } = edits[i - 1] ?? {};
    const length = (edit?.oldStart ?? oldLength) - oldEnd;
    return Array.from({ length }, (_, offset) => ({ oldIndex: oldEnd + offset, newIndex: newEnd + offset }));
  });
}
