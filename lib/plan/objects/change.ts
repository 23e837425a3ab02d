import { type Difference, differences, type ForcedReplacement } from "../../apply/difference/difference.ts";
import { awaitedBy, describeUnknowns, holdsUnknown, isUnknown } from "../../apply/difference/unknown.ts";
import { type FieldPath, formatPath } from "../../base/field-path.ts";
import { equal, isObject, type Json } from "../../base/json.ts";
import type { Change } from "../model/resource.ts";
import { differencesBesides } from "./embedded/besides.ts";
import { readEmbedded } from "./embedded/read.ts";
import { withUnquotedMarked } from "./embedded/unquoted.ts";
import { diffLines, isMultiline } from "./lines.ts";

type Found = Omit<Difference, "schema">;

/** JSON in a YAML file in a manifest is compared by field. A text that lies deeper still is compared as a text. */
const MAX_EMBEDDING = 2;

/** What may be shown of a difference. A map of secrets that is added or removed is listed key by key. */
export function toChanges(
  difference: Found,
  isSecret: boolean,
  forces?: ForcedReplacement,
  embedding = 0,
): Change[] {
  const { steps, oldSteps, itemNames, type, old, next, oldIndex, newIndex } = difference;
  const change = (path: FieldPath, value: Json | undefined, shown: Partial<Change>): Change => ({
    path: formatPath(path),
    steps: path,
    ...(oldSteps && old !== undefined && { oldSteps }),
    ...(itemNames && !isSecret && { itemNames }),
    type,
    ...shown,
    ...(oldIndex !== undefined && { oldIndex }),
    ...(newIndex !== undefined && { newIndex }),
    ...(holdsUnknown(value) && { waitsFor: awaitedBy(value) }),
    ...(forces && { forces }),
  });
  if (!isSecret) return [change(steps, next, shownValues(difference, embedding))];
  const whole = old ?? next;
  if (type === "change" || steps.length > 1 || !isObject(whole))
    return [change(steps, next, { secret: true })];
  return Object.keys(whole)
    .sort()
    .map((key) => change([...steps, key], whole[key], { secret: true }));
}

function shownValues({ steps, old, next, itemNames, isMove }: Found, embedding: number): Partial<Change> {
  if (isMove) {
    const isNamed = itemNames?.at(-1)?.step === steps.length - 1;
    return isNamed || !equal(old, next) ? {} : wholeValues(undefined, next);
  }
  if (typeof old !== "string" || typeof next !== "string") return wholeValues(old, next);
  return {
    ...(isMultiline(old) || isMultiline(next) ? byLine(old, next) : { old, new: next }),
    ...(embedding < MAX_EMBEDDING && byField(`${steps.at(-1)}`, old, next, embedding)),
  };
}

function wholeValues(old: Json | undefined, next: Json | undefined): Partial<Change> {
  return {
    ...(old !== undefined && !isUnknown(old) && { old: holdsUnknown(old) ? describeUnknowns(old) : old }),
    ...(next !== undefined &&
      !isUnknown(next) && { new: holdsUnknown(next) ? describeUnknowns(next) : next }),
  };
}

function byLine(old: string, next: string): Partial<Change> {
  const lines = diffLines(old, next);
  if (old.endsWith("\n") === next.endsWith("\n")) return { lines };
  return { lines, finalNewline: next.endsWith("\n") ? "added" : "removed" };
}

function byField(name: string, old: string, next: string, embedding: number): Partial<Change> {
  const sides = readEmbedded(name, old, next);
  if (!sides) return {};
  const changes = differences(sides.old.value, sides.next.value, {}).flatMap((difference) => {
    // In a manifest a null stands for no value. To another program it may be a value like any other.
    const isOnBothSides = !difference.isMove && difference.old !== undefined && difference.next !== undefined;
    return toChanges(
      isOnBothSides ? { ...difference, type: "change" } : difference,
      false,
      undefined,
      embedding + 1,
    );
  });
  return {
    embedded: {
      format: sides.format,
      changes: withUnquotedMarked(changes, sides),
      besides: differencesBesides(sides),
    },
  };
}
