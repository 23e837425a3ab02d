import { invalidInput } from "../../base/failure.ts";
import { isList, isObject, type Json, type JsonObject } from "../../base/json.ts";

/** Go matches a field's name in any case, in which the long s and the Kelvin sign count as letters too. */
export function foldCase(name: string): string {
  return name.toLowerCase().replaceAll("\u017f", "s");
}

/** How `object` spells the field `name`. */
export function keyOf(object: JsonObject, name: string): string {
  const [key = name, other] = Object.keys(object).filter((each) => foldCase(each) === foldCase(name));
  // Kustomize would merge the two fields, and could then read paths that neither field shows.
  if (other) throw invalidInput(`${key} and ${other} are the same field; keep one`);
  return key;
}

export function field(object: Json | undefined, name: string): Json | undefined {
  return isObject(object) ? (object[keyOf(object, name)] ?? undefined) : undefined;
}

export function withField(object: JsonObject, name: string, value: Json): JsonObject {
  return { ...object, [keyOf(object, name)]: value };
}

export function listField(object: Json | undefined, name: string): readonly Json[] {
  const value = field(object, name) ?? [];
  if (!isList(value)) throw invalidInput(`${name} must be a list`);
  return value;
}

export function mapField(object: Json | undefined, name: string): JsonObject {
  const value = field(object, name) ?? {};
  if (!isObject(value)) throw invalidInput(`${name} must be a map`);
  return value;
}
