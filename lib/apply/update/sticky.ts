import { equal, isList, isObject, type Json, type JsonObject, own, setOwn } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { pairByIdentity } from "../difference/items.ts";

/** One field in two forms: as the manifest writes it, and as the server would store it on creation. */
type Forms<Value = Json | undefined> = { readonly written: Value; readonly stored: Value };

/**
 * The new manifest plus the defaults that the server added to the old manifest. The applier never owned those defaults,
 * so they stay unless the apply drops their parent or replaces an atomic value around them. This is cheaper than a full
 * merge with field sets. If the server would add the same defaults again, returns `next.written` itself.
 */
export function withStickyDefaults(
  old: Forms<JsonObject>,
  next: Forms<JsonObject>,
  schema: Schema,
): JsonObject {
  const carried = carry(old, next, schema);
  return isObject(carried) ? carried : next.written;
}

function carry(old: Forms, next: Forms, reference: Schema | undefined): Json | undefined {
  const { written } = next;
  if (typeof old.stored !== "object" || equal(old.stored, next.stored)) return written;
  const schema = resolveSchema(reference);
  if (isList(old.stored) && isList(written) && schema.keys) {
    const items = [...written];
    for (const { oldIndex, newIndex } of pairByIdentity(old.stored, written, schema)) {
      if (oldIndex !== undefined && newIndex !== undefined)
        items[newIndex] = carry(itemOf(old, oldIndex), itemOf(next, newIndex), schema.items) ?? null;
    }
    return items.every((item, i) => item === written[i]) ? written : items;
  }
  // A null does not clear a granular map: it only takes no ownership inside the map.
  if (!isObject(old.stored) || schema.atomic || !(written === null || isObject(written))) return written;

  let carried: Record<string, Json> | undefined;
  for (const name of Object.keys(old.stored)) {
    const before = fieldOf(old, name);
    const after = fieldOf(next, name);
    const value =
      after.written === undefined ? leftOver(before, after) : carry(before, after, fieldSchema(schema, name));
    if (value === undefined || value === after.written) continue;
    carried ??= { ...written };
    setOwn(carried, name, value);
  }
  return carried ?? written;
}

function leftOver(old: Forms, next: Forms): Json | undefined {
  return old.written === undefined && !equal(old.stored, next.stored) ? old.stored : undefined;
}

function fieldOf({ written, stored }: Forms, name: string): Forms {
  const of = (value: Json | undefined) => (isObject(value) ? own(value, name) : undefined);
  return { written: of(written), stored: of(stored) };
}

function itemOf({ written, stored }: Forms, index: number): Forms {
  const of = (value: Json | undefined) => (isList(value) ? value[index] : undefined);
  return { written: of(written), stored: of(stored) };
}
