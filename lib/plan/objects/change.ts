import type { Difference, ForcedReplacement } from "../../apply/difference/difference.ts";
import { awaitedBy, describeUnknowns, holdsUnknown, isUnknown } from "../../apply/difference/unknown.ts";
import { type FieldPath, formatPath } from "../../base/field-path.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { Change } from "../model/resource.ts";
import { diffLines } from "./lines.ts";

/** What may be shown of a difference. A map of secrets that is added or removed is listed key by key. */
export function toChanges(
  difference: Omit<Difference, "schema">,
  isSecret: boolean,
  forces?: ForcedReplacement,
): Change[] {
  const { steps, type, old, next, oldIndex, newIndex } = difference;
  const change = (path: FieldPath, value: Json | undefined, shown: Partial<Change>): Change => ({
    path: formatPath(path),
    steps: path,
    type,
    ...shown,
    ...(oldIndex !== undefined && { oldIndex }),
    ...(newIndex !== undefined && { newIndex }),
    ...(holdsUnknown(value) && { waitsFor: awaitedBy(value) }),
    ...(forces && { forces }),
  });
  if (!isSecret) return [change(steps, next, shownValues(old, next))];
  const whole = old ?? next;
  if (type === "change" || steps.length > 1 || !isObject(whole))
    return [change(steps, next, { secret: true })];
  return Object.keys(whole)
    .sort()
    .map((key) => change([...steps, key], whole[key], { secret: true }));
}

function shownValues(old: Json | undefined, next: Json | undefined): Partial<Change> {
  if (typeof old === "string" && typeof next === "string" && (isMultiline(old) || isMultiline(next)))
    return { lines: diffLines(old, next) };
  return {
    ...(old !== undefined && !isUnknown(old) && { old: holdsUnknown(old) ? describeUnknowns(old) : old }),
    ...(next !== undefined &&
      !isUnknown(next) && { new: holdsUnknown(next) ? describeUnknowns(next) : next }),
  };
}

function isMultiline(text: string): boolean {
  const end = text.indexOf("\n");
  return end !== -1 && end < text.length - 1;
}
