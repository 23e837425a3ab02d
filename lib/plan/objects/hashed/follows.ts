// Marks the changes that only point an object to the new name of an edited ConfigMap or Secret.

import { equal, isList, isObject, type Json, mapValues } from "../../../base/json.ts";
import { HIDDEN, textsAt } from "../../../secrets/texts.ts";
import type { Change, Resource } from "../../model/resource.ts";
import { namesIn, withNamesReplaced } from "./names.ts";
import type { Pair } from "./pairs.ts";

/** `pairs` are those that the resource can refer to. */
export function withFollowsMarked(resource: Resource, pairs: readonly Pair[]): Resource {
  if (pairs.length === 0 || resource.action === "create" || resource.changes.length === 0) return resource;
  const newNames = new Map(pairs.map(({ old, next }) => [old.resource.name, next.resource.name]));
  const oldNames = new Set(newNames.keys());

  function renamed(value: Json): Json {
    if (typeof value === "string") return withNamesReplaced(value, newNames);
    if (isList(value)) return value.map(renamed);
    return isObject(value) ? mapValues(value, renamed) : value;
  }

  const followed = new Map<Change, string[]>();
  for (const change of resource.changes) {
    const old = sideOf(change, "old");
    const mentioned = textsAt(old, [[]]).flatMap((text) => namesIn(text, oldNames));
    // Two hidden lines look alike, though their secrets may differ.
    const hidesEdit = change.lines?.some((line) => /^[+-]/.test(line) && line.includes(HIDDEN));
    if (old === undefined || mentioned.length === 0 || hidesEdit) continue;
    // A list that is keyed by the name, such as `imagePullSecrets`, loses one item and gains another.
    const partners =
      change.type === "remove" ? resource.changes.filter((each) => isAddedBeside(each, change)) : [change];
    const partner = partners.find((each) => equal(renamed(old), sideOf(each, "new")));
    if (!partner) continue;
    const objects = pairs
      .filter((pair) => mentioned.includes(pair.old.resource.name))
      .map((pair) => `${pair.old.resource.kind} ${pair.old.base}`);
    followed.set(change, objects).set(partner, objects);
  }
  if (followed.size === 0) return resource;
  const changes = resource.changes.map((change) => {
    const follows = followed.get(change);
    return follows ? { ...change, follows } : change;
  });
  return { ...resource, changes };
}

/** Of a text with `lines`, the part that they show. */
function sideOf(change: Change, side: "old" | "new"): Json | undefined {
  const sign = side === "old" ? "-" : "+";
  return (
    change.lines?.filter((line) => [sign, " "].includes(line.charAt(0))).map((line) => line.slice(1)) ??
    change[side]
  );
}

function isAddedBeside({ type, steps }: Change, removed: Change): boolean {
  return (
    type === "add" &&
    typeof steps.at(-1) === "object" &&
    equal(steps.slice(0, -1), removed.steps.slice(0, -1))
  );
}
