import type { PointerPath } from "../../base/field-path.ts";
import { isList, isObject, type Json, own } from "../../base/json.ts";

/** Resolves a path from jq to the paths that exist in `value`. jq's path may hold slices and negative indices. */
export function existingPaths(value: Json, steps: readonly Json[]): PointerPath[] {
  const path: string[] = [];
  let current: Json | undefined = value;
  // After a slice, the next index is relative to that slice.
  let slice: readonly number[] | undefined;

  for (const step of steps) {
    if (isList(current) && isObject(step)) {
      slice = sliceOf(slice ?? [...current.keys()], step.start, step.end);
      continue;
    }
    if (isList(current) && typeof step === "number") {
      const index: number = slice
        ? (slice.at(step) ?? -1)
        : Math.trunc(step) + (step < 0 ? current.length : 0);
      [current, slice] = [current[index], undefined];
      path.push(`${index}`);
    } else if (isObject(current) && typeof step === "string") {
      current = own(current, step);
      path.push(step);
    } else return [];
    if (current === undefined) return [];
  }
  return slice ? slice.map((index) => [...path, `${index}`]) : [path];
}

function sliceOf(indices: readonly number[], start: Json | undefined, end: Json | undefined): number[] {
  return indices.slice(
    typeof start === "number" ? Math.floor(start) : 0,
    typeof end === "number" ? Math.ceil(end) : undefined,
  );
}
