import { digest } from "../../base/digest.ts";
import { type PointerPath, pathsBelow } from "../../base/field-path.ts";
import {
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  own,
  setOwn,
  stringifyJson,
} from "../../base/json.ts";
import { quantityAmount } from "../../kube/quantity.ts";
import { completed } from "../../kube/schema/completions.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";

/** What is needed to compare a value by meaning, so that `1Gi` equals `1024Mi`. */
type LeafRules = {
  /** The part of the schema that the value touches, with no `ref` left in it. */
  readonly schema?: Schema;
  /** Paths inside the value that the application's `ignoreDifferences` covers. */
  readonly ignored?: readonly PointerPath[];
};

/** A value that is owned whole. A long value is kept as digests and an excerpt. */
export type DeclaredLeaf = LeafRules & {
  /** Part of the value derives from a Secret. */
  readonly sensitive?: true;
} & (
    | { readonly value: Json }
    | { readonly digest: string; readonly zerolessDigest: string; readonly excerpt: string }
  );

const MAX_SHOWN_LENGTH = 256;
// A list or map may be longer, because `matchesIgnoringExtras` needs the full value and cannot use a digest.
const MAX_STRUCTURE_LENGTH = 4096;
const EXCERPT_LENGTH = 120;

export function createLeaf(value: Json, rules: LeafRules, isSensitive = false): DeclaredLeaf {
  const text = stringifyJson(value);
  const mark = isSensitive && { sensitive: true as const };
  if (text.length <= (typeof value === "object" ? MAX_STRUCTURE_LENGTH : MAX_SHOWN_LENGTH))
    return { value, ...rules, ...mark };
  const exact = canonicalValue(value, rules);
  const reduced = zeroless(value, rules);
  return {
    digest: digest(exact),
    zerolessDigest: digest(reduced),
    excerpt: isSensitive ? "" : excerpt(text),
    ...rules,
    ...mark,
  };
}

export function excerpt(text: string): string {
  return text.length <= MAX_SHOWN_LENGTH
    ? text
    : `${[...text.slice(0, 2 * EXCERPT_LENGTH)].slice(0, EXCERPT_LENGTH).join("")}...`;
}

export function showLeaf(leaf: DeclaredLeaf): string {
  return "value" in leaf ? stringifyJson(leaf.value) : leaf.excerpt;
}

export function sameMeaning(leaf: DeclaredLeaf, a: Json | undefined, b: Json | undefined): boolean {
  return equal(a, b) || equal(canonicalValue(a, leaf), canonicalValue(b, leaf));
}

export function matchesValue(leaf: DeclaredLeaf, live: Json | undefined): boolean {
  return "value" in leaf
    ? sameMeaning(leaf, leaf.value, live)
    : leaf.digest === digest(canonicalValue(live, leaf));
}

/** Built-in kinds drop most zero values (`hostNetwork: false`, `args: []`), except where the schema says `kept`. */
export function matchesIgnoringZeros(leaf: DeclaredLeaf, live: Json | undefined): boolean {
  const reduced = zeroless(live, leaf);
  return "value" in leaf
    ? equal(zeroless(leaf.value, leaf), reduced)
    : leaf.zerolessDigest === digest(reduced);
}

/** For a kind without a schema, where any key that Git leaves out may have been added as a default. */
export function matchesIgnoringExtras(leaf: DeclaredLeaf, live: Json | undefined): boolean {
  return "value" in leaf && contains(canonicalValue(live, leaf), canonicalValue(leaf.value, leaf));
}

function contains(whole: Json | undefined, part: Json | undefined): boolean {
  if (isList(part))
    return isList(whole) && whole.length === part.length && part.every((item, i) => contains(whole[i], item));
  if (!isObject(part)) return whole === part;
  return isObject(whole) && Object.entries(part).every(([key, value]) => contains(own(whole, key), value));
}

/** Zeros are also dropped before defaulting, since the server defaults `protocol: ""` like an absent field. */
function zeroless(value: Json | undefined, rules: LeafRules): Json | undefined {
  return withoutZeros(canonicalValue(withoutZeros(value, rules.schema), rules), rules.schema);
}

/** One spelling for each meaning: defaults filled in, quantities as amounts, nulls and ignored paths gone. */
function canonicalValue(value: Json | undefined, { schema = {}, ignored = [] }: LeafRules): Json | undefined {
  if (value === undefined || value === null || ignored.some((path) => path.length === 0)) return undefined;
  if (isList(value)) {
    return value.map(
      (item, i) =>
        canonicalValue(item, { schema: schema.items, ignored: pathsBelow(ignored, `${i}`) }) ?? null,
    );
  }
  if (isObject(value)) {
    const struct = completed(value, schema);
    const names = new Set([...Object.keys(struct), ...Object.keys(schema.fields ?? {})]);
    return objectOf(names, (name) =>
      canonicalValue(own(struct, name) ?? own(schema.fields, name)?.default, {
        schema: fieldSchema(schema, name),
        ignored: pathsBelow(ignored, name),
      }),
    );
  }
  if (schema.type === "quantity") return quantityAmount(value)?.toString() ?? value;
  return schema.type === "bytes" && typeof value === "string" ? value.replace(/[\r\n]/g, "") : value;
}

function withoutZeros(value: Json | undefined, schema: Schema = {}): Json | undefined {
  if (isList(value))
    return value.length > 0 ? value.map((item) => withoutZeros(item, schema.items) ?? null) : undefined;
  if (!isObject(value)) return schema.zero === "kept" ? value : value || undefined;
  const reduced = objectOf(Object.keys(value), (name) =>
    withoutZeros(value[name], fieldSchema(schema, name)),
  );
  // An empty struct can mean a lot: `podSelector: {}` selects every pod.
  return schema.fields || Object.keys(reduced).length > 0 ? reduced : undefined;
}

function objectOf(names: Iterable<string>, valueFor: (name: string) => Json | undefined): JsonObject {
  const object: Record<string, Json> = {};
  for (const name of names) {
    const value = valueFor(name);
    if (value !== undefined) setOwn(object, name, value);
  }
  return object;
}
