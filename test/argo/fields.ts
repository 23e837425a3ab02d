// The fields in which two objects differ. This uses none of the product's diff, which is under test.

import { parsePointer } from "../../lib/base/field-path.ts";
import { equal, isList, isObject, type Json } from "../../lib/base/json.ts";

type Fields = Record<string, Json>;

/** The new value at each JSON pointer, or null. A list that changes its length is one field. */
export function changedFields(before: Json | undefined, after: Json | undefined, pointer = ""): Fields {
  if (equal(before, after)) return {};
  const below = (step: string | number, old: Json | undefined, next: Json | undefined) =>
    changedFields(old, next, `${pointer}/${`${step}`.replaceAll("~", "~0").replaceAll("/", "~1")}`);
  if (isList(before) && isList(after) && before.length === after.length)
    return Object.assign({}, ...before.map((item, index) => below(index, item, after[index])));
  if (!isObject(before) || !isObject(after)) return { [pointer]: after ?? null };
  const names = Object.keys({ ...before, ...after }).sort();
  return Object.assign({}, ...names.map((name) => below(name, before[name], after[name])));
}

/** The inverse of `changedFields`. */
export function withFields(before: Json, fields: Readonly<Fields>): Json {
  return Object.entries(fields).reduce<Json>(
    (root, [pointer, value]) => write(root, parsePointer(pointer) ?? [], value),
    before,
  );
}

function write(parent: Json | undefined, [step, ...rest]: readonly string[], value: Json): Json {
  if (step === undefined) return value;
  if (isList(parent)) return parent.with(Number(step), write(parent[Number(step)], rest, value));
  const { [step]: old, ...others } = isObject(parent) ? parent : {};
  const next = write(old, rest, value);
  return next === null ? others : { ...others, [step]: next };
}
