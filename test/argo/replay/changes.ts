// Holds the changes that a plan lists for one object against the object before and after the sync.

import { canonicalJson, equal, isList, isObject, type Json } from "../../../lib/base/json.ts";
import type { Change, Resource } from "../../../lib/plan/model/resource.ts";
import { changedFields, withFields } from "../fields.ts";
import type { ObservedChange } from "../recording.ts";

/** Map keys and list indices. */
type Place = readonly string[];
type Found = { readonly place: Place; readonly value: Json };

const show = (value: Json | undefined) =>
  value === undefined ? "nothing" : JSON.stringify(value).slice(0, 200);

/** `index` is where the last list item on the change's path stands in this object. */
function find(root: Json, { steps }: Change, index: number | undefined): Found | undefined {
  const lastItem = steps.findLastIndex((step) => typeof step !== "string");
  const place: string[] = [];
  let value: Json | undefined = root;
  for (const [depth, step] of steps.entries()) {
    const hint = depth === lastItem ? index : undefined;
    const name: string | number | undefined =
      typeof step === "string" ? step : isList(value) ? indexIn(value, step, hint) : undefined;
    if (name === undefined || value === null || typeof value !== "object") return undefined;
    value = (value as Record<string, Json>)[name];
    place.push(`${name}`);
  }
  return value === undefined ? undefined : { place, value };
}

function indexIn(list: readonly Json[], step: Exclude<Change["steps"][number], string>, hint?: number) {
  if (typeof step === "number") return hint ?? step;
  const isMatch = (item: Json) =>
    "member" in step
      ? equal(item, step.member)
      : isObject(item) && Object.entries(step.key).every(([name, value]) => equal(item[name], value));
  const matches = [...list.keys()].filter((index) => isMatch(list[index] ?? null));
  return matches.find((index) => index === hint) ?? matches[0];
}

/** The value without what lies at `erased`, and with the lists at `unordered` sorted. */
function remainder(value: Json, erased: readonly Place[], unordered: readonly Place[]): Json | undefined {
  const isHere = (place: Place) => place.length === 0;
  if (erased.some(isHere)) return undefined;
  if (value === null || typeof value !== "object") return value;
  const below = (places: readonly Place[], step: string) =>
    places.filter(([first]) => first === step).map((place) => place.slice(1));
  const kept = Object.entries(value).flatMap(([step, child]) => {
    const rest = remainder(child, below(erased, step), below(unordered, step));
    return rest === undefined ? [] : [[step, rest] as const];
  });
  if (!isList(value)) return Object.fromEntries(kept);
  const items = kept.map(([, item]) => item);
  return unordered.some(isHere)
    ? items.sort((a, b) => canonicalJson(a).localeCompare(canonicalJson(b)))
    : items;
}

function faultOf(change: Change, old: Json | undefined, next: Json | undefined): string | undefined {
  const { type, path } = change;
  const isWrong = (planned: Json | undefined, observed: Json | undefined) =>
    observed === undefined || (planned !== undefined && type !== "reorder" && !equal(planned, observed));
  const isUnfounded =
    (equal(old, next) && !(type === "reorder" && change.oldIndex !== change.newIndex)) ||
    (type !== "add" && isWrong(change.old, old)) ||
    (type !== "remove" && isWrong(change.new, next));
  const planned = `${type} ${show(change.old)} -> ${show(change.new)}`;
  return isUnfounded
    ? `at ${path} the plan has ${planned}, and Argo CD ${show(old)} -> ${show(next)}`
    : undefined;
}

/** Each planned change must have happened with those values, and the rest of the object must be as it was. */
export function disagreeingFields(
  { changes, unstable }: Resource,
  { before, fields }: ObservedChange,
): string[] {
  const after = withFields(before, fields);
  const located = changes.map((change) => ({
    // In place of a random value, the plan has words about it.
    change: unstable?.includes(change.path) ? { ...change, old: undefined } : change,
    old:
      change.type === "add"
        ? undefined
        : find(before, { ...change, steps: change.oldSteps ?? change.steps }, change.oldIndex),
    next: change.type === "remove" ? undefined : find(after, change, change.newIndex),
  }));
  const faults = located.flatMap(({ change, old, next }) => faultOf(change, old?.value, next?.value) ?? []);
  if (faults.length > 0) return faults;

  const restOf = (object: Json, side: "old" | "next") => {
    // An item that moves is taken out of both lists, like one that is removed or added.
    const isShuffle = ({ type, steps }: Change) => type === "reorder" && typeof steps.at(-1) !== "number";
    const places = (ofShuffles: boolean) =>
      located.flatMap((each) =>
        isShuffle(each.change) === ofShuffles && each[side] ? [each[side].place] : [],
      );
    return remainder(object, places(false), places(true));
  };
  return Object.entries(changedFields(restOf(before, "old"), restOf(after, "next"))).map(
    ([pointer, value]) => `the plan does not account for ${pointer}, which became ${show(value)}`,
  );
}
