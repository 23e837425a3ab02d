import type { FieldPath } from "../../base/field-path.ts";
import { canonicalJson, groupBy, isObject, type Json } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { keyOf } from "../difference/items.ts";
import { isPatchedList, patchKeyOf, schemaOfField, schemaOfItems } from "./edit.ts";

/** Items of one list that a client-side apply cannot tell apart, such as the ports 53/TCP and 53/UDP. */
export type Repeat = {
  readonly list: FieldPath;
  /** The field that the items are paired by, and the value that they share. */
  readonly field: string;
  readonly value: Json;
  /** Whether a server-side apply tells them apart. */
  readonly hasOwnKeys: boolean;
};

export function repeatsIn(value: Json | undefined, reference: Schema, path: FieldPath = []): Repeat[] {
  const schema = resolveSchema(reference);
  if (isObject(value))
    return Object.keys(schema.fields ? value : {}).flatMap((name) =>
      repeatsIn(value[name], schemaOfField(schema, name), [...path, name]),
    );
  const field = schema.patchKey;
  if (!field || !isPatchedList(value, schema)) return [];
  const groups = [...groupBy(value, (item) => canonicalJson(patchKeyOf(item, schema))).values()];
  const here = groups
    .filter((items) => items.length > 1)
    .map(
      (items): Repeat => ({
        list: path,
        field,
        value: patchKeyOf(items[0] ?? null, schema),
        hasOwnKeys: new Set(items.map((item) => canonicalJson(keyOf(item, schema)))).size === items.length,
      }),
    );
  return [
    ...here,
    ...value.flatMap((item) =>
      repeatsIn(item, schemaOfItems(schema), [...path, { key: keyOf(item, schema) }]),
    ),
  ];
}
