import type { Declared, DeclaredBranch } from "../../apply/fields/declared.ts";
import { createLeaf } from "../../apply/fields/leaf.ts";
import { decodeStep, encodeStep } from "../../apply/merge/field-set.ts";
import { invalidInput } from "../../base/failure.ts";
import { type PointerPath, pathsBelow } from "../../base/field-path.ts";
import { equal, isList, isObject, type Json, own, stringifyJson, without } from "../../base/json.ts";
import { type Manifest, UNOWNED_METADATA } from "../../kube/manifest.ts";
import { pruned } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { completed } from "../../kube/schema/completions.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import { hideStep, holdsAny, type Texts } from "../../secrets/texts.ts";

type Child = { step: string; value: Json; schema: Schema | undefined; ignored: readonly PointerPath[] };
type Rules = { widest: number; sensitive: Texts };

/** Several claims must fit in one item of 400 KB, which admission reads whole. */
const MAX_BYTES = 128 * 1024;

/** The object's identity, and what only the server or kubectl writes. */
const NEVER_DECLARED: readonly PointerPath[] = [
  ["apiVersion"],
  ["kind"],
  ["status"],
  ...UNOWNED_METADATA.map((field) => ["metadata", field]),
  ["metadata", "annotations", LAST_APPLIED],
];

/**
 * The fields that applying `manifest` would own, except those at `ignored` paths.
 * If the result is too large to store, the widest maps and lists are declared as single values.
 * A node that holds one of the `sensitive` texts is marked as sensitive.
 */
export function declareFields(
  manifest: Manifest,
  schema: Schema,
  ignored: readonly PointerPath[] = [],
  sensitive: Texts = new Set(),
): DeclaredBranch {
  // What a CRD's schema prunes is never stored, so no live object could agree with it.
  const stored = schema.fields ? pruned(manifest, schema) : manifest;
  for (const widest of [Number.POSITIVE_INFINITY, 1024, 256, 64, 16, 4]) {
    const children = childrenOf(stored, resolveSchema(schema), [...NEVER_DECLARED, ...ignored]) ?? [];
    const declared = branch(children, (child) =>
      declare(child, child.step === "f:metadata" ? Number.POSITIVE_INFINITY : widest, { widest, sensitive }),
    );
    if (Buffer.byteLength(stringifyJson(declared)) <= MAX_BYTES) return declared;
  }
  throw invalidInput("declares too many fields to be stored");
}

function branch(children: readonly Child[], declareChild: (child: Child) => Declared): DeclaredBranch {
  const kept = children.filter(({ ignored }) => !ignored.some((path) => path.length === 0));
  return { fields: Object.fromEntries(kept.map((child) => [child.step, declareChild(child)])) };
}

function declare({ step, value, schema, ignored }: Child, widestHere: number, rules: Rules): Declared {
  const { widest, sensitive } = rules;
  const mark = sensitive.size > 0 && holdsInStep(step, sensitive) && { sensitive: true as const };
  // These need no leaf: a set member's value is in its step, and null declares no value.
  if (value === null || step.startsWith("v:")) return { fields: {}, ...mark };
  const children = childrenOf(value, resolveSchema(schema), ignored);
  if (children && children.length <= widestHere)
    return { ...branch(children, (child) => declare(child, widest, rules)), ...mark };
  const touched = schemaTouchedBy([value], schema);
  return createLeaf(
    value,
    { ...(touched && { schema: touched }), ...(ignored.length > 0 && { ignored }) },
    sensitive.size > 0 && holdsAny(value, sensitive),
  );
}

function holdsInStep(encoded: string, texts: Texts): boolean {
  const step = decodeStep(encoded);
  return !equal(hideStep(step, texts), step);
}

/** The parts of a granular value. Undefined if the value is owned whole. */
function childrenOf(value: Json, schema: Schema, ignored: readonly PointerPath[]): Child[] | undefined {
  if (isObject(value) && !schema.atomic) {
    const stored = completed(value, schema);
    return Object.entries(value).map(([name, field]) => ({
      step: encodeStep(name),
      value: survives(field, own(stored, name)) ? unlessUnset(field, fieldSchema(schema, name)) : null,
      schema: fieldSchema(schema, name),
      ignored: pathsBelow(ignored, name),
    }));
  }
  if (!isList(value)) return undefined;
  const items = new Map<string, Child>();
  for (const [index, item] of value.entries()) {
    const step = storedItemStep(item, schema);
    if (step === undefined) return undefined;
    const twin = items.get(step)?.value;
    // Client-side apply accepts a repeated key, in `env` for example. The group is then one value.
    const child =
      twin === undefined
        ? { value: item, schema: schema.items }
        : { value: [twin, item].flat(), schema: { items: schema.items } };
    const inside = pathsBelow(ignored, `${index}`);
    // Without its key, an item cannot be found again.
    if (inside.some((path) => path.length === 1 && schema.keys?.includes(path[0] ?? ""))) continue;
    items.set(step, { step, ...child, ignored: inside });
  }
  return schema.set || schema.keys ? [...items.values()] : undefined;
}

/** A value that the server discards or overwrites declares nothing. */
function survives(given: Json, stored: Json | undefined): boolean {
  return typeof given === "object" ? stored !== undefined : stored === given;
}

function unlessUnset(value: Json, schema: Schema | undefined): Json {
  const isZero = isList(value) ? value.length === 0 : !value;
  return isZero && schema?.zero === "unset" ? null : value;
}

/** An item's step in the stored object, where the server has defaulted any key field that is null or unset. */
export function storedItemStep(item: Json, list: Schema): string | undefined {
  if (list.set) return typeof item === "object" ? undefined : encodeStep({ member: item });
  if (!list.keys || !isObject(item)) return undefined;
  const fields = resolveSchema(list.items).fields;
  const key = list.keys.flatMap((name): [string, Json][] => {
    const value = unlessUnset(own(item, name) ?? null, own(fields, name)) ?? own(fields, name)?.default;
    return value === undefined ? [] : [[name, value]];
  });
  return key.length > 0 ? encodeStep({ key: Object.fromEntries(key) }) : undefined;
}

/** The part of a schema that is needed to compare `values`: defaults, quantities, bytes, and which maps are structs. */
function schemaTouchedBy(values: readonly Json[], reference: Schema | undefined): Schema | undefined {
  if (values.length === 0 || !reference) return undefined;
  const schema = resolveSchema(reference);
  if (schema.type) return scalarSchema(values, schema);
  if (schema.items) {
    const items = schemaTouchedBy(values.filter(isList).flat(), schema.items);
    return items && { items };
  }
  const objects = values.filter(isObject).map((object) => completed(object, schema));
  const named = Object.keys(schema.fields ?? {});
  const others = schemaTouchedBy(
    objects.flatMap((object) => Object.values(without(object, named))),
    schema.values,
  );
  if (!schema.fields) return others && { values: others };

  const fields = Object.entries(schema.fields).flatMap(([name, field]): [string, Schema][] => {
    const present = objects.flatMap((object) => {
      const value = own(object, name) ?? field.default;
      return value === undefined ? [] : [value];
    });
    const touched = schemaTouchedBy(present, field);
    if (field.default !== undefined) return [[name, { ...touched, default: field.default }]];
    return touched ? [[name, touched]] : [];
  });
  const { completion } = schema;
  return {
    fields: Object.fromEntries(fields),
    ...(others && { values: others }),
    ...(completion && { completion }),
  };
}

function scalarSchema(values: readonly Json[], { type, zero }: Schema): Schema | undefined {
  const isSpelt = type === "quantity" || type === "bytes";
  const keepsZero = zero === "kept" && values.some((value) => value !== null && !value);
  return isSpelt || keepsZero ? { ...(isSpelt && { type }), ...(keepsZero && { zero }) } : undefined;
}
