import { remember } from "../../base/concurrency.ts";
import { at, isList, isObject, type Json, type JsonObject, own, setOwn } from "../../base/json.ts";
import { canonicalQuantity } from "../quantity.ts";
import { resolveSchema } from "../schema/builtin-types.ts";
import { COMPLETIONS } from "../schema/completions.ts";
import { DEFAULTS } from "../schema/defaults.ts";
import type { Schema } from "../schema/schema.ts";

/** What becomes of fields that Kubernetes 1.34 does not have. */
export type UnknownFields = "keep" | "drop";

type Normaliser = (value: Json, unknown: UnknownFields) => Json;

/** A CRD's schema nests through these types. OpenAPI gives them no fields, because they may be a list or a boolean. */
const ALIASES: Readonly<Record<string, string>> = {
  "apiextensions.v1.JSONSchemaPropsOrArray": "apiextensions.v1.JSONSchemaProps",
  "apiextensions.v1.JSONSchemaPropsOrBool": "apiextensions.v1.JSONSchemaProps",
};

const unchanged: Normaliser = (value) => value;
const compiledTypes = new Map<string, Normaliser>();

/** A value of a built-in type as the server stores it. Values of a wrong type pass unchanged. */
export function normaliseBuiltin(value: Json, type: string, unknown: UnknownFields): Json {
  return compiledType(type)(value, unknown);
}

function compiledType(name: string): Normaliser {
  return remember(compiledTypes, name, () => compile(resolveSchema({ ref: own(ALIASES, name) ?? name })));
}

function compile(schema: Schema): Normaliser {
  const { ref, type, items, values, fields } = schema;
  if (ref !== undefined) {
    // Types can contain themselves, so each is compiled when a value first needs it.
    let target: Normaliser | undefined;
    return (value, unknown) => {
      target ??= compiledType(ref);
      return target(value, unknown);
    };
  }
  if (type === "quantity") return (value) => canonicalQuantity(value, "nano") ?? value;
  if (type === "bytes") return (value) => (typeof value === "string" ? value.replace(/[\r\n]/g, "") : value);
  if (items) return compileList(items);
  if (values) return compileMap(values);
  return fields ? compileStruct(fields, schema.completion) : unchanged;
}

function compileList(items: Schema): Normaliser {
  const normalise = compile(items);
  const blank = items.default ?? null;
  return (value, unknown) => (isList(value) ? value.map((item) => normalise(item ?? blank, unknown)) : value);
}

function compileMap(values: Schema): Normaliser {
  // A map of quantities is a resource list, which is rounded further than other quantities.
  const isResources = values.type === "quantity";
  const normalise: Normaliser = isResources ? (value) => canonicalQuantity(value) ?? value : compile(values);
  const blank = values.default ?? (isResources ? "0" : values.type === "bytes" ? "" : null);
  return (value, unknown) => {
    if (!isObject(value)) return value;
    const stored: Record<string, Json> = {};
    for (const key of Object.keys(value)) setOwn(stored, key, normalise(value[key] ?? blank, unknown));
    return stored;
  };
}

function compileStruct(schemas: Readonly<Record<string, Schema>>, completion = ""): Normaliser {
  const complete = own(COMPLETIONS, completion);
  const all = Object.entries(schemas).map(([name, schema]) => ({ name, schema, normalise: compile(schema) }));
  const fields = new Map(all.map((field) => [field.name, field]));
  const defaults = all.flatMap(({ name, schema, normalise }) =>
    schema.default === undefined || isDropped(schema.default, schema)
      ? []
      : [{ name, value: normalise(schema.default, "drop") }],
  );
  return (value, unknown) => {
    if (!isObject(value)) return value;
    const struct = complete ? complete(value) : value;
    const stored: Record<string, Json> = {};
    for (const name of Object.keys(struct)) {
      const given = struct[name] ?? null;
      if (given === null) continue;
      const field = fields.get(name);
      if (!field) {
        if (unknown === "keep") setOwn(stored, name, given);
      } else if (!isDropped(given, field.schema)) stored[name] = field.normalise(given, unknown);
    }
    for (const field of defaults) stored[field.name] ??= field.value;
    return stored;
  };
}

function isDropped(value: Json, { zero, type, items, values }: Schema): boolean {
  if (zero === undefined || zero === "kept") return false;
  if (items) return isList(value) && value.length === 0;
  if (values) return isObject(value) && Object.keys(value).length === 0;
  if (type === "boolean") return value === false;
  return type === "string" || type === "bytes" ? value === "" : value === 0;
}

/** The empty object that the server compares a new built-in with: ever-present structs and zeros, and required fields. */
export function blankBuiltin(reference: Schema): JsonObject {
  const { fields = {}, required = [] } = resolveSchema(reference);
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, field]): [string, Json][] => {
      const published = at(DEFAULTS, reference.ref ?? "", name) === undefined ? field.default : undefined;
      if (isObject(published)) return [[name, blankBuiltin(field)]];
      if (published !== undefined && !published && field.zero === "kept") return [[name, published]];
      return required.includes(name) ? [[name, null]] : [];
    }),
  );
}
