import type { FieldPath, PathStep } from "../../base/field-path.ts";
import { equal, isList, isObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import type { Pairing } from "./align.ts";
import { isShuffled, keyOf, mergeAtIndex, pairByIdentity, pairInOrder, unknownList } from "./items.ts";

type Place = Pairing & { readonly steps: FieldPath; readonly schema: Schema };

/** A change with its raw values, including secrets and unknowns. Never show it to users. */
export type Difference = Place & {
  readonly type: DifferenceType;
  readonly old: Json | undefined;
  readonly next: Json | undefined;
};

export type DifferenceType = "add" | "remove" | "change" | "reorder";

/** Why the API server refuses a change as an update (`replace`), or may refuse it (`may-replace`). */
export type ForcedReplacement = { readonly action: "replace" | "may-replace"; readonly reason: string };

/** Compares two normalised values. Two unknowns are equal only if they wait for the same conditions. */
export function differences(old: Json | undefined, next: Json | undefined, schema: Schema): Difference[] {
  return equal(old, next) ? [] : compare(old, next, { steps: [], schema: resolveSchema(schema) });
}

/** The caller has checked that the values differ. */
function compare(old: Json | undefined, next: Json | undefined, place: Place): Difference[] {
  const open = isList(next) ? unknownList(next, place.schema) : undefined;
  if (isObject(old) && isObject(next)) return compareMaps(old, next, place);
  if (isList(old) && isList(next) && open === undefined) return compareLists(old, next, place);
  return [{ ...place, type: typeOf(old, next), old, next: open ?? next }];
}

function typeOf(old: Json | undefined, next: Json | undefined): DifferenceType {
  if (old === undefined) return "add";
  if (next === undefined || next === null) return "remove";
  return old === null ? "add" : "change";
}

function compareMaps(old: JsonObject, next: JsonObject, place: Place): Difference[] {
  const changed = Object.keys(old).filter((name) => !equal(old[name], own(next, name)));
  const added = Object.keys(next).filter((name) => !Object.hasOwn(old, name));
  return [...changed, ...added].sort().flatMap((name) =>
    compare(own(old, name), own(next, name), {
      ...place,
      steps: [...place.steps, name],
      schema: resolveSchema(fieldSchema(place.schema, name)),
    }),
  );
}

function compareLists(old: readonly Json[], next: readonly Json[], place: Place): Difference[] {
  const { steps, schema: list } = place;
  const schema = resolveSchema(list.items);
  const isAtomic = !list.set && !list.keys;
  const pairings = isAtomic ? pairInOrder(old, next) : pairByIdentity(old, next, list);

  const inside = (list.set ? mergeAtIndex(pairings) : pairings).flatMap(({ oldIndex, newIndex }) => {
    const before = old[oldIndex ?? -1];
    const after = next[newIndex ?? -1];
    if (equal(before, after)) return [];
    const within = (step: PathStep) => ({ steps: [...steps, step], schema, oldIndex, newIndex });
    if (isAtomic) return compare(before, after, within(newIndex ?? oldIndex ?? 0));
    if (list.keys) return compare(before, after, within({ key: keyOf(before ?? after, list) }));
    const member = before ?? after ?? null;
    return [{ ...within({ member }), type: typeOf(before, after), old: before, next: after }];
  });
  if (isAtomic || !isShuffled(pairings)) return inside;

  const nameOf = (item: Json) => (list.keys ? Object.values(keyOf(item, list)).join("/") : item);
  return [{ ...place, type: "reorder", old: old.map(nameOf), next: next.map(nameOf) }, ...inside];
}
