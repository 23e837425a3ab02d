import { at, equal, isObject, type Json, type JsonObject } from "./json.ts";

/** Applies a JSON merge patch (RFC 7386). */
export function applyMergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, applyMergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The part of a merge patch that deletes: a null for each key that `before` has and `after` lacks. */
export function deletionsBetween(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(before).flatMap(([key, old]): [string, Json][] => {
      const current = at(after, key);
      if (current === undefined) return [[key, null]];
      const nested = isObject(old) && isObject(current) ? deletionsBetween(old, current) : {};
      return Object.keys(nested).length > 0 ? [[key, nested]] : [];
    }),
  );
}

/** One patch that sets all of `values` and makes `deletions`. */
export function withDeletions(values: JsonObject, deletions: JsonObject): JsonObject {
  const patch = new Map(Object.entries(values));
  for (const [key, deletion] of Object.entries(deletions)) {
    const value = patch.get(key);
    if (value === undefined) patch.set(key, deletion);
    else if (isObject(value) && isObject(deletion)) patch.set(key, withDeletions(value, deletion));
  }
  return Object.fromEntries(patch);
}

/** The smallest merge patch that turns `before` into `after`. */
export function mergePatchBetween(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(
    [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): [string, Json][] => {
      const old = at(before, key);
      const current = at(after, key);
      if (equal(old, current)) return [];
      return [
        [key, isObject(old) && isObject(current) ? mergePatchBetween(old, current) : (current ?? null)],
      ];
    }),
  );
}
