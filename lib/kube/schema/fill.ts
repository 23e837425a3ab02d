import { isList, isObject, type Json, type JsonObject } from "../../base/json.ts";

export function isBlank(value: Json | undefined): boolean {
  return value === undefined || value === null || value === "" || (isList(value) && value.length === 0);
}

/** Sets the fields that are blank. An undefined default sets nothing. */
export function fill(object: JsonObject, defaults: Readonly<Record<string, Json | undefined>>): JsonObject {
  let filled: Record<string, Json> | undefined;
  for (const name in defaults) {
    const value = defaults[name];
    if (value === undefined || !givesWay(object[name], value)) continue;
    filled ??= { ...object };
    filled[name] = value;
  }
  return filled ?? object;
}

/** Whether a default replaces the value. A blank of the wrong type is a mistake, which must stay visible. */
function givesWay(given: Json | undefined, value: Json): boolean {
  if (given === "") return typeof value === "string";
  return isBlank(given) && (!isList(given) || isList(value));
}

/** Changes the map in a field. An absent field counts as an empty map. A field of another type is left alone. */
export function edit(
  object: JsonObject,
  name: string,
  change: (inner: JsonObject) => JsonObject,
): JsonObject {
  const inner = object[name] ?? {};
  return isObject(inner) ? { ...object, [name]: change(inner) } : object;
}

/** Changes each struct in a field's list. */
export function editEach(
  object: JsonObject,
  name: string,
  change: (item: JsonObject) => JsonObject,
): JsonObject {
  const list = object[name];
  if (!isList(list)) return object;
  return { ...object, [name]: list.map((item) => (isObject(item) ? change(item) : item)) };
}

/** Gives the map in a field the keys of `source` that it lacks. */
export function inherit(object: JsonObject, name: string, source: Json | undefined): JsonObject {
  return isObject(source) ? edit(object, name, (map) => ({ ...source, ...map })) : object;
}
