import { diffArrays } from "diff";

/** An old item's index and its new counterpart's. An added item has no `oldIndex`, and a removed item no `newIndex`. */
export type Pairing = { readonly oldIndex?: number; readonly newIndex?: number };

/** A stretch of the old sequence, and the stretch of the new one that takes its place. Ends are exclusive. */
export type Edit = {
  readonly oldStart: number;
  readonly oldEnd: number;
  readonly newStart: number;
  readonly newEnd: number;
};

// The search takes time proportional to the sequences' length times this limit.
const MAX_EDITS = 400;

/** The shortest edit script. Beyond `MAX_EDITS`, a single edit replaces all between the common prefix and suffix. */
export function editsBetween(old: readonly string[], next: readonly string[]): Edit[] {
  let start = 0;
  let oldEnd = old.length;
  let newEnd = next.length;
  while (start < oldEnd && start < newEnd && old[start] === next[start]) start++;
  while (start < oldEnd && start < newEnd && old[oldEnd - 1] === next[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  const runs = diffArrays(old.slice(start, oldEnd), next.slice(start, newEnd), { maxEditLength: MAX_EDITS });
  if (!runs) return [{ oldStart: start, oldEnd, newStart: start, newEnd }];

  const edits: Edit[] = [];
  let oldAt = start;
  let newAt = start;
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

/** Pairs an edit's two stretches by position. */
export function pairingsIn({ oldStart, oldEnd, newStart, newEnd }: Edit): Pairing[] {
  return Array.from({ length: Math.max(oldEnd - oldStart, newEnd - newStart) }, (_, i) => ({
    ...(oldStart + i < oldEnd && { oldIndex: oldStart + i }),
    ...(newStart + i < newEnd && { newIndex: newStart + i }),
  }));
}
