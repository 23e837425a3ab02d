// A dashboard's new version may change one field in each of its panels. That reads better as one line.

import { formatPath } from "../../base/field-path.ts";
import { groupBy, stringifyJson } from "../../base/json.ts";
import type { Change } from "../../plan/model/resource.ts";

/** Fewer items are listed one by one, with their names. */
const MIN_ITEMS = 5;

/** Joins the equal changes of one field in many items of a list, under a path such as `panels[0-16, 18].version`. */
export function withRepeatsJoined(changes: readonly Change[]): Change[] {
  const groups = [...groupBy(changes, (change) => keyOf(change) ?? change).values()];
  const repeats = new Map(
    groups.flatMap((alike) => (alike.length < MIN_ITEMS ? [] : alike.map((each) => [each, alike] as const))),
  );
  return changes.flatMap((change) => {
    const alike = repeats.get(change);
    if (!alike) return change;
    if (alike[0] !== change) return [];
    const depth = depthOf(change);
    const indices = alike.map(({ steps }) => Number(steps[depth]));
    const opened = `${formatPath(change.steps.slice(0, depth))}[`;
    return {
      ...change,
      path: opened + rangesOf(indices) + change.path.slice(change.path.indexOf("]", opened.length)),
      itemNames: change.itemNames?.filter(({ step }) => step !== depth),
    };
  });
}

const depthOf = ({ steps }: Change) => steps.findLastIndex((step) => typeof step === "number");

/** Undefined for a change that is not to a field of an item. */
function keyOf(change: Change): string | undefined {
  const { path, steps, type, old, new: next, lines, finalNewline, secret } = change;
  const depth = depthOf(change);
  if (depth === -1 || depth === steps.length - 1 || secret || path !== formatPath(steps)) return undefined;
  return stringifyJson({ steps: steps.with(depth, -1), type, old, next, lines, finalNewline });
}

/** `indices` are in rising order. */
function rangesOf(indices: readonly number[]): string {
  const runs = groupBy(indices.entries(), ([position, index]) => index - position);
  return [...runs.values()].map((run) => [...new Set([run[0]?.[1], run.at(-1)?.[1]])].join("-")).join(", ");
}
