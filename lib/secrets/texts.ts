import { type FieldPath, type PathStep, type PointerPath, valueAt } from "../base/field-path.ts";
import { isList, isObject, type Json, mapValues } from "../base/json.ts";

// Finds and hides the values that derive from a Secret. Values are matched by text and not by path, because `sensitive`
// paths use list indices, while the paths of changes and declared fields are keyed and normalised.

export type Texts = ReadonlySet<string>;

export const HIDDEN = "(secret)";

/** The scalars at and below these paths, as text. */
export function textsAt(root: Json | undefined, paths: readonly PointerPath[]): string[] {
  return paths.flatMap((path) => textsIn(valueAt(root, path)));
}

function textsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [`${value}`];
}

export function holdsAny(value: Json | undefined, texts: Texts): boolean {
  if (value === undefined || value === null) return false;
  if (typeof value !== "object") return texts.has(`${value}`);
  return Object.values(value).some((part) => holdsAny(part, texts));
}

export function hide(value: Json, texts: Texts): Json {
  if (isList(value)) return value.map((item) => hide(item, texts));
  if (isObject(value)) return mapValues(value, (child) => hide(child, texts));
  return holdsAny(value, texts) ? HIDDEN : value;
}

/** Hides secret values in a step's set member or list key. Without `texts`, hides all of them. */
export function hideStep(step: PathStep, texts?: Texts): PathStep {
  if (typeof step !== "object") return step;
  const hidden = (value: Json) => (texts ? hide(value, texts) : HIDDEN);
  if ("member" in step) return { member: hidden(step.member) };
  // A `name` is never sensitive, even if it equals a sensitive value.
  return { key: mapValues(step.key, (value, field) => (field === "name" ? value : hidden(value))) };
}

export function hideInSteps(steps: FieldPath, texts: Texts): PathStep[] {
  return steps.map((step) => hideStep(step, texts));
}
