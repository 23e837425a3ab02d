// A strategic merge patch, as a tree of edits.

import { invalidInput } from "../../base/failure.ts";
import { type FieldPath, formatPath } from "../../base/field-path.ts";
import { at, canonicalJson, isList, isObject, type Json } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { isUnknown } from "../difference/unknown.ts";

export type Edit = SetEdit | MapEdit | ListEdit;

/** Replaces the value. Null removes it. */
type SetEdit = { readonly op: "set"; readonly value: Json };

export type MapEdit = {
  readonly op: "map";
  readonly fields: ReadonlyMap<string, Edit>;
  /** If given, every other field is removed. */
  readonly retained?: readonly string[];
};

export type ListEdit = {
  readonly op: "list";
  /** Each one edits the first item with its key, or adds an item. */
  readonly items: readonly ItemEdit[];
  /** Every item with one of these keys is removed. Their edits count only within an item that the patch adds. */
  readonly dropped: readonly ItemEdit[];
  /** The keys of the manifest's items, in the manifest's order. */
  readonly order?: readonly Json[];
};

export type ItemEdit = { readonly key: Json; readonly edit: Edit };

export function schemaOfField(schema: Schema, name: string): Schema {
  return resolveSchema(fieldSchema(schema, name));
}

/** A list's `retainKeys` is about each of its items. */
export function schemaOfItems({ items, patch }: Schema): Schema {
  return patch?.includes("retainKeys")
    ? { ...resolveSchema(items), patch: ["retainKeys"] }
    : resolveSchema(items);
}

export function isPatchedMap(value: Json | undefined, { patch }: Schema): boolean {
  return isObject(value) && !patch?.includes("replace");
}

/** A list with an unknown item counts as replaced, since that item could pair with any other. */
export function isPatchedList(value: Json | undefined, { patch }: Schema): value is readonly Json[] {
  return isList(value) && !!patch?.includes("merge") && !value.some(isUnknown);
}

/** In a list of scalars, such as `finalizers`, an item is its own key. */
export function patchKeyOf(item: Json, { patchKey }: Schema): Json {
  return patchKey === undefined ? item : (at(item, patchKey) ?? null);
}

/** The position of the first item with each key. The result gives undefined for a key that no item has. */
export function positionsIn(keys: readonly Json[]): (key: Json) => number | undefined {
  const positions = new Map(keys.map((key, index) => [canonicalJson(key), index] as const).reverse());
  return (key) => positions.get(canonicalJson(key));
}

/** A stable sort, so items that share a key end up side by side. */
export function sortedBy<Item extends { readonly key: Json }>(
  items: readonly Item[],
  order: readonly Json[],
): Item[] {
  const positionOf = positionsIn(order);
  return items.toSorted((a, b) => (positionOf(a.key) ?? order.length) - (positionOf(b.key) ?? order.length));
}

/** The edit that writes all of a value. */
export function editWriting(value: Json, schema: Schema): Edit {
  if (isPatchedList(value, schema))
    return { op: "list", items: value.map((item) => itemWriting(item, schema)), dropped: [] };
  if (!isObject(value) || !isPatchedMap(value, schema)) return { op: "set", value };
  const fields = Object.entries(value).map(
    ([name, field]) => [name, editWriting(field, schemaOfField(schema, name))] as const,
  );
  return { op: "map", fields: new Map(fields) };
}

export function itemWriting(item: Json, list: Schema): ItemEdit {
  return { key: patchKeyOf(item, list), edit: editWriting(item, schemaOfItems(list)) };
}

/** Throws unless the edited items come in the manifest's order, which fails if other items stand between two with one key. */
export function checkOrder({ items, order }: ListEdit, { patchKey }: Schema, path: FieldPath): void {
  const keys = order?.map(canonicalJson);
  let from = 0;
  for (const { key } of keys ? items : []) {
    from = (keys?.indexOf(canonicalJson(key), from) ?? -1) + 1;
    if (from === 0)
      throw invalidInput(
        `client-side apply cannot patch ${formatPath(path)}, where several items have the same ${patchKey ?? "value"}`,
      );
  }
}
