import { equal, isList, isObject, type Json, type JsonObject, own, setOwn } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { pairByIdentity } from "../difference/items.ts";

/** One place in a manifest, as it is written and as creating the object would store it. */
type Forms<Value = Json | undefined> = { readonly written: Value; readonly stored: Value };

/**
 * The new manifest with what the server added to the old one. The applier never owned that, so an apply leaves it,
 * unless it replaces an atomic value around it or drops its parent. This spares the merge and its field sets.
 * Where the server would add the same again, the result is `next.written` itself.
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
  // A null does not clear a granular map: it only claims nothing in it.
  if (!isObject(old.stored) || schema.atomic || !(written === null || isObject(written))) return written;

  let carried: Record<string, Json> | undefined;
  for (const name of Object.keys(old.stored)) {
    const [before, after] = [fieldOf(old, name), fieldOf(next, name)];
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
