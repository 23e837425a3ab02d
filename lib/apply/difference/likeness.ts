// The items of an atomic list have no key. This decides which old item became which new one.

import { canonicalJson, groupBy, isList, type Json } from "../../base/json.ts";
import {
  editsBetween,
  gapsBetween,
  longestInOrder,
  type Match,
  matchesOutside,
  type Pairing,
  uniqueMatches,
} from "./align.ts";
import { nameOfItem } from "./item-name.ts";
import { holdsUnknown, isUnknown } from "./unknown.ts";

/** `isMoved`: the item changed places with others, which an insertion or a removal before it does not explain. */
export type Alignment = Pairing & { readonly isMoved?: true };

/** What is compared of an item. `parts` has the weight of each word of a scalar, or of each leaf of anything else. */
type Profile = {
  readonly index: number;
  readonly item: Json;
  readonly name: string | undefined;
  readonly parts: ReadonlyMap<string, number>;
  readonly weight: number;
};

/** In a stretch with more pairs than this, an item is compared only with those near its place, which bounds the time. */
const MAX_PAIRS = 40_000;
const MIN_REACH = 20;
const MIN_LIKENESS = 0.3;
/** Two items with different names must share more, since any two alerts may share a duration and a severity. */
const MIN_LIKENESS_IF_RENAMED = 0.6;
/** The score of a pair that has little but its place in common. */
const BARELY = 0.001;
/** A word this long, as in base64, may be edited inside. It is also known by its start, its end and its size. */
const LONG_WORD = 32;

/** Every item of both lists, paired where one became the other. The order is the new list's, with removals in their places. */
export function pairByLikeness(old: readonly Json[], next: readonly Json[]): Alignment[] {
  const oldTexts = old.map(canonicalJson);
  const newTexts = next.map(canonicalJson);
  // If the lists may turn out to be equal, a removal would claim more than is known.
  const mayBeEqual = (item: Json, i: number) =>
    oldTexts[i] === newTexts[i] || holdsUnknown(item) || holdsUnknown(next[i]);
  if (old.length === next.length && old.every(mayBeEqual))
    return old.map((_, index) => ({ oldIndex: index, newIndex: index }));

  const oldIndexOf = new Map<number, number>();
  const taken = new Set<number>();
  function pair(matches: readonly Match[]): void {
    for (const { oldIndex, newIndex } of matches) {
      oldIndexOf.set(newIndex, oldIndex);
      taken.add(oldIndex);
    }
  }
  const paired = () =>
    [...oldIndexOf]
      .map(([newIndex, oldIndex]) => ({ oldIndex, newIndex }))
      .sort((a, b) => a.newIndex - b.newIndex);
  /** The key of each item that is not paired yet. */
  const keys = (keyOf: (item: Json, text?: string) => string | undefined) =>
    [
      old.map((item, i) => (taken.has(i) ? undefined : keyOf(item, oldTexts[i]))),
      next.map((item, i) => (oldIndexOf.has(i) ? undefined : keyOf(item, newTexts[i]))),
    ] as const;
  const whole = { oldStart: 0, oldEnd: old.length, newStart: 0, newEnd: next.length };

  pair(matchesOutside(editsBetween(oldTexts, newTexts), old.length));
  pair(equalMatches(...keys((item, text) => (isScalar(item) ? undefined : text))));
  pair(uniqueMatches(...keys(nameText)));
  const inOrder = longestInOrder(paired());
  const stayed = new Set(inOrder.map(({ newIndex }) => newIndex));
  for (const gap of gapsBetween(inOrder, whole)) {
    const before = range(gap.oldStart, gap.oldEnd).filter((i) => !taken.has(i));
    const after = range(gap.newStart, gap.newEnd).filter((i) => !oldIndexOf.has(i));
    if (before.length === 0 || after.length === 0) continue;
    const alike = likeliestMatches(profilesOf(old, before), profilesOf(next, after));
    pair(alike);
    for (const { newIndex } of alike) stayed.add(newIndex);
  }
  // Scalars come last, since `--from a --to b` becoming `--from b --to a` is two changes and no move.
  pair(equalMatches(...keys((_, text) => text)));

  const spine = paired().filter(({ newIndex }) => stayed.has(newIndex));
  const alignments: Alignment[] = [];
  let oldAt = 0;
  let newAt = 0;
  for (const match of [...spine, undefined]) {
    for (; oldAt < (match?.oldIndex ?? old.length); oldAt++)
      if (!taken.has(oldAt)) alignments.push({ oldIndex: oldAt });
    for (; newAt < (match?.newIndex ?? next.length); newAt++) {
      const oldIndex = oldIndexOf.get(newAt);
      alignments.push(
        oldIndex === undefined ? { newIndex: newAt } : { oldIndex, newIndex: newAt, isMoved: true },
      );
    }
    if (match) alignments.push({ oldIndex: oldAt++, newIndex: newAt++ });
  }
  return alignments;
}

const isScalar = (item: Json) => typeof item !== "object" || item === null;
const range = (start: number, end: number) => Array.from({ length: end - start }, (_, i) => start + i);

function nameText(item: Json): string | undefined {
  const name = nameOfItem(item);
  return name && canonicalJson(name);
}

/** Items that share a key are matched in order. An undefined key matches nothing. */
function equalMatches(old: readonly (string | undefined)[], next: readonly (string | undefined)[]): Match[] {
  const waiting = groupBy([...old.keys()].reverse(), (index) => old[index]);
  return next.flatMap((key, newIndex) => {
    const oldIndex = key === undefined ? undefined : waiting.get(key)?.pop();
    return oldIndex === undefined ? [] : { oldIndex, newIndex };
  });
}

/** The matches, in order, whose scores have the highest sum. Of equally good ones, the earliest. */
function likeliestMatches(old: readonly Profile[], next: readonly Profile[]): Match[] {
  type Chain = { readonly score: number; readonly match?: Match; readonly before?: Chain };
  const none: Chain = { score: 0 };
  const better = (a: Chain, b: Chain) => (b.score > a.score ? b : a);
  // The best chain among the old items so far and the new items up to each index. It is filled as far as windows reach.
  const best: Chain[] = [];
  const upTo = (j: number) => best[Math.min(j, best.length - 1)] ?? none;
  const reach = Math.max(MIN_REACH, Math.ceil(Math.max(MAX_PAIRS, next.length) / old.length));
  for (const [i, before] of old.entries()) {
    const middle = Math.floor((i * next.length) / old.length);
    const start = Math.max(0, middle - reach);
    const window = next.slice(start, middle + reach + 1);
    let sofar = upTo(start - 1);
    const row = window.map((after, offset) => {
      const j = start + offset;
      const score = scoreOf(before, after);
      const rest = upTo(j - 1);
      sofar = better(upTo(j), sofar);
      if (score > 0 && rest.score + score > sofar.score)
        sofar = {
          score: rest.score + score,
          match: { oldIndex: before.index, newIndex: after.index },
          before: rest,
        };
      return sofar;
    });
    for (const [offset, chain] of row.entries()) best[start + offset] = chain;
  }
  const matches: Match[] = [];
  for (let chain = best.at(-1); chain?.match; chain = chain.before) matches.push(chain.match);
  return matches.reverse();
}

/** Zero if the items are better shown as a removal and an addition. */
function scoreOf(old: Profile, next: Profile): number {
  if (isUnknown(old.item) || isUnknown(next.item)) return BARELY;
  if (isScalar(old.item) !== isScalar(next.item)) return 0;
  const [fewer, more] = old.parts.size < next.parts.size ? [old.parts, next.parts] : [next.parts, old.parts];
  let sharedWeight = 0;
  let sharedParts = 0;
  for (const [part, weight] of fewer) {
    if (!more.has(part)) continue;
    sharedWeight += weight;
    sharedParts++;
  }
  const likeness = (2 * sharedWeight) / (old.weight + next.weight || 1);
  if (old.name !== undefined && old.name === next.name) return 1 + likeness;
  const needed = old.name && next.name ? MIN_LIKENESS_IF_RENAMED : MIN_LIKENESS;
  const differsInOnePart = more.size - sharedParts <= 1;
  return isScalar(old.item) || likeness >= needed || differsInOnePart ? BARELY + likeness : 0;
}

function profilesOf(items: readonly Json[], indices: readonly number[]): Profile[] {
  return indices.map((index) => {
    const item = items[index] ?? null;
    const parts = new Map<string, number>();
    // A long value, such as a query, says more about an item than a short one does.
    const add = (path: string, text: string) => parts.set(`${path}=${text}`, Math.log2(2 + text.length));
    function addLeaves(value: Json, path: string): void {
      if (value === null || typeof value !== "object") add(path, `${value}`);
      else
        for (const [key, child] of Object.entries(value))
          addLeaves(child, isList(value) ? path : `${path}.${key}`);
    }
    function addWord(word: string): void {
      add("", word);
      if (word.length < LONG_WORD) return;
      add("start", word.slice(0, LONG_WORD / 2));
      add("end", word.slice(-LONG_WORD / 2));
      add("size", `${Math.round(Math.log2(word.length))}`);
    }
    if (isScalar(item)) for (const word of `${item}`.match(/[\p{L}\p{N}]+/gu) ?? []) addWord(word);
    else addLeaves(item, "");
    const weight = [...parts.values()].reduce((sum, each) => sum + each, 0);
    return { index, item, name: nameText(item), parts, weight };
  });
}
