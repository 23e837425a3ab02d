// What a change to one keyword of a CRD's schema does to the values that it accepts.

import { equal, isList, type Json, type JsonObject, listAt, own } from "../../../base/json.ts";
import type { Restatement } from "../../model/schema-summary.ts";

export const PRESERVES = "x-kubernetes-preserve-unknown-fields";
export const RULES = "x-kubernetes-validations";
const LIST_KEYS = "x-kubernetes-list-map-keys";
const INT_OR_STRING = "x-kubernetes-int-or-string";

export type KeywordChange = {
  readonly keyword: string;
  readonly old?: Json;
  readonly new?: Json;
  readonly breaks: boolean;
};

/** Whether the new value refuses something that the old one accepted. It is asked only if the two differ. */
type Narrows = (old: Json | undefined, next: Json | undefined) => boolean;

const toNumber = (value: Json | undefined) => (typeof value === "object" ? Number.NaN : Number(value));

const isSet: Narrows = (_, next) => next !== undefined;
const rises: Narrows = (old, next) => next !== undefined && !(toNumber(next) <= toNumber(old));
const falls: Narrows = (old, next) => next !== undefined && !(toNumber(next) >= toNumber(old));

/** Generators add these formats to fields whose programs never took other values. */
const WIDTHS: readonly Json[] = ["int32", "int64", "float", "double", "password"];

const NARROWS: Readonly<Record<string, Narrows>> = {
  enum: (old, next) => isList(next) && (!isList(old) || missingFrom(next, old).length > 0),
  minimum: rises,
  minLength: rises,
  minItems: rises,
  minProperties: rises,
  maximum: falls,
  maxLength: falls,
  maxItems: falls,
  maxProperties: falls,
  exclusiveMinimum: isSet,
  exclusiveMaximum: isSet,
  multipleOf: (old, next) => next !== undefined && toNumber(old) % toNumber(next) !== 0,
  uniqueItems: isSet,
  pattern: isSet,
  format: (_, next) => next !== undefined && !WIDTHS.includes(next),
  allOf: (old, next) => isList(next) && (!isList(old) || missingFrom(old, next).length > 0),
  anyOf: (old, next) => isList(next) && (!isList(old) || missingFrom(next, old).length > 0),
  oneOf: (old, next) => isList(next) && (!isList(old) || missingFrom(next, old).length > 0),
  not: isSet,
  "x-kubernetes-embedded-resource": () => true,
  "x-kubernetes-list-type": () => true,
  [LIST_KEYS]: () => true,
  [PRESERVES]: (_, next) => next === undefined,
};

/** Values that say the same as no value. */
const IMPLIED: JsonObject = {
  minLength: 0,
  minItems: 0,
  minProperties: 0,
  enum: [],
  "x-kubernetes-list-type": "atomic",
  "x-kubernetes-map-type": "granular",
};

const UNORDERED = ["enum", LIST_KEYS];

export function missingFrom(list: readonly Json[], wanted: readonly Json[]): Json[] {
  return wanted.filter((value) => !list.some((each) => equal(each, value)));
}

function meaningOf(node: JsonObject, keyword: string): Json | undefined {
  const value = own(node, keyword) ?? undefined;
  if (keyword === "default") return value;
  // An integer or string repeats its two types in `anyOf`.
  if (keyword === "anyOf" && node[INT_OR_STRING] === true) return undefined;
  return value === false || equal(value, own(IMPLIED, keyword)) ? undefined : value;
}

/** Undefined if both nodes mean the same by the keyword. */
export function compareKeyword(
  keyword: string,
  before: JsonObject,
  after: JsonObject,
): KeywordChange | undefined {
  const [old, next] = [meaningOf(before, keyword), meaningOf(after, keyword)];
  if (equal(old, next)) return undefined;
  // A list that gains or loses its keys changes its type, which is said.
  if (keyword === LIST_KEYS && (old === undefined || next === undefined)) return undefined;
  const [olds, nexts] = [listAt(old), listAt(next)];
  const isReordered = missingFrom(olds, nexts).length + missingFrom(nexts, olds).length === 0;
  if (UNORDERED.includes(keyword) && isReordered) return undefined;
  return { keyword, old, new: next, breaks: own(NARROWS, keyword)?.(old, next) ?? false };
}

/** What a keyword means where it is left out. */
export function defaultOf(keyword: string): Json {
  return own(IMPLIED, keyword) ?? false;
}

/** For a keyword that means the same in both nodes. Undefined if there is nothing to say of it. */
export function restatementOf(
  keyword: string,
  before: JsonObject,
  after: JsonObject,
): Omit<Restatement, "places"> | undefined {
  const old = own(before, keyword);
  const next = own(after, keyword);
  // These two come and go with another type, which is said.
  const followsType = (keyword === LIST_KEYS || keyword === "anyOf") && !(old && next);
  if (equal(old, next) || followsType) return undefined;
  if (old === undefined && equal(next, defaultOf(keyword))) return { type: "add", keyword };
  if (next === undefined && equal(old, defaultOf(keyword))) return { type: "remove", keyword };
  return { type: "change", keyword };
}

export const TYPE_KEYWORDS = ["type", INT_OR_STRING];

const WIDER_TYPES: Readonly<Record<string, readonly Json[]>> = {
  integer: ["number", "int-or-string"],
  string: ["int-or-string"],
};

export function compareType(before: JsonObject, after: JsonObject): KeywordChange | undefined {
  const [old, next] = [before, after].map((node) =>
    node[INT_OR_STRING] === true ? "int-or-string" : node.type,
  );
  if (equal(old, next)) return undefined;
  const isWider = next === undefined || (typeof old === "string" && own(WIDER_TYPES, old)?.includes(next));
  return { keyword: "type", old, new: next, breaks: !isWider };
}
