// The server stores a Secret's `stringData` as `data`, but records a server-side apply as the owner of `stringData`. So it
// never removes a key that leaves `stringData`. driftgate therefore sends every key as `data`.

import { childOf, encodeStep, type FieldSet, fieldSet, isEmpty, union } from "../apply/merge/field-set.ts";
import { type ManagedFieldsEntry, readEntries } from "../apply/merge/managers.ts";
import { isApply } from "../apply/merge/owners.ts";
import { FIELD_MANAGER } from "../argo/application/guard-settings.ts";
import type { JsonObject } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";
import { completed } from "../kube/schema/completions.ts";
import { isSecret } from "../secrets/secret.ts";

const DATA = encodeStep("data");
const STRING_DATA = encodeStep("stringData");

/** A Secret with its `stringData` folded into `data`. Any other object is passed on. */
export function withOnlyData(object: JsonObject): JsonObject {
  return isSecret(object as Manifest) ? completed(object, { completion: "core.v1.Secret" }) : object;
}

/** Whether the entry is that of a server-side apply which sent the Secret with `stringData`. */
export function ownsStringData({ fields }: ManagedFieldsEntry, live: JsonObject): boolean {
  return isSecret(live as Manifest) && !isEmpty(childOf(fields, STRING_DATA));
}

/** The entry's fields, with the keys that it owns in a Secret's `stringData` moved to `data`. */
export function storedFieldsOf(entry: ManagedFieldsEntry, live: JsonObject): FieldSet {
  const { fields } = entry;
  if (!ownsStringData(entry, live)) return fields;
  const others = [...fields.children].filter(([step]) => step !== STRING_DATA);
  return union(fieldSet(false, others), fieldSet(false, [[DATA, childOf(fields, STRING_DATA)]]));
}

/** The managers of a live object, each with the fields as the server stores them. */
export function storedEntriesOf(live: JsonObject): ManagedFieldsEntry[] {
  return readEntries(live).entries.map((entry) => ({ ...entry, fields: storedFieldsOf(entry, live) }));
}

export function isOwnApply(entry: ManagedFieldsEntry): boolean {
  return entry.manager === FIELD_MANAGER && isApply(entry);
}
