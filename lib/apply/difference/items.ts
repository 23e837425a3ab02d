import {
  at,
  canonicalJson,
  groupBy,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
} from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import type { Pairing } from "./align.ts";
import { awaitedBy, holdsUnknown, isUnknown, unknown } from "./unknown.ts";

function keyField(item: Json | undefined, name: string, list: Schema): Json {
  return at(item, name) ?? own(resolveSchema(list.items).fields, name)?.default ?? null;
}

/** A keyed item's key, with defaults. */
export function keyOf(item: Json | undefined, list: Schema): JsonObject {
  return Object.fromEntries((list.keys ?? []).map((name) => [name, keyField(item, name, list)]));
}

export function identityIn(list: Schema, item: Json): string {
  return list.keys ? stringifyJson(list.keys.map((name) => keyField(item, name, list))) : canonicalJson(item);
}

/** An unknown that stands for the whole list, if any item's key is unknown: that item could be any of the others. */
export function unknownList(items: readonly Json[], list: Schema): Json | undefined {
  const hasUnknown = (item: Json) =>
    list.set ? holdsUnknown(item) : isUnknown(item) || list.keys?.some((name) => isUnknown(at(item, name)));
  if (!(list.set || list.keys) || !items.some(hasUnknown)) return undefined;
  const [first = "", ...rest] = awaitedBy(items);
  return unknown(first, ...rest);
}

/** Pairs the items of a set or keyed list, with removed items first. Items that share a key are paired in order. */
export function pairByIdentity(old: readonly Json[], next: readonly Json[], list: Schema): Pairing[] {
  const waiting = groupBy(old.keys(), (index) => identityIn(list, old[index] ?? null));
  const present = next.map((item, newIndex) => ({
    oldIndex: waiting.get(identityIn(list, item))?.shift(),
    newIndex,
  }));
  const removed = [...waiting.values()].flat().sort((a, b) => a - b);
  return [...removed.map((oldIndex) => ({ oldIndex })), ...present];
}

/** In a set, a removal and an addition at one index are one change. */
export function mergeAtIndex(pairings: readonly Pairing[]): Pairing[] {
  const removed = new Set(
    pairings.flatMap(({ oldIndex, newIndex }) => (newIndex === undefined ? [oldIndex] : [])),
  );
  const added = new Set(
    pairings.flatMap(({ oldIndex, newIndex }) => (oldIndex === undefined ? [newIndex] : [])),
  );
  return pairings.flatMap((pairing) => {
    const { oldIndex, newIndex } = pairing;
    if (newIndex === undefined && added.has(oldIndex)) return [];
    return oldIndex === undefined && removed.has(newIndex) ? { oldIndex: newIndex, newIndex } : pairing;
  });
}

export function isShuffled(pairings: readonly Pairing[]): boolean {
  const kept = pairings.flatMap(({ oldIndex, newIndex }) => (newIndex === undefined ? [] : (oldIndex ?? [])));
  return kept.some((index, i) => index < (kept[i - 1] ?? 0));
}
