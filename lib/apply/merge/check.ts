import type { FieldPath, PathStep } from "../../base/field-path.ts";
import { canonicalJson, equal, isList, isObject, type Json, own, withoutNulls } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import { withDefaults } from "../../kube/normalise/stored.ts";
import { quantityAmount } from "../../kube/quantity.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import type { WriteMethod } from "../write-options.ts";
import { hasFields, isGranularList, isTypeless, itemStep, wantsObject } from "./structure.ts";

/** A validation problem. It names list items by index and never quotes a value, which might be secret. */
export type FieldProblem = {
  readonly path: FieldPath;
  readonly cause: string;
  /** The merge accepts the value. For a custom resource, the server then reports conflicts before this problem. */
  readonly mergeable?: boolean;
};

export const REPEATED = "repeats an earlier item's identity";
const NEEDS_KEY = "needs a key";
const SET_OF_OBJECTS = "is in a set, which can only merge scalars";

const isInteger = (value: Json) => typeof value === "bigint" || Number.isInteger(value);
const isText = (value: Json) => typeof value === "string";

const SCALARS: Record<NonNullable<Schema["type"]>, readonly [string, (value: Json) => boolean]> = {
  string: ["text", isText],
  bytes: ["base64 text", isText],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  integer: ["an integer", isInteger],
  number: ["a number", (value) => typeof value === "number" || isInteger(value)],
  quantity: ["a quantity", (value) => quantityAmount(value) !== undefined],
  "int-or-string": ["an integer or text", (value) => isText(value) || isInteger(value)],
};

/** What stops a value from being merged: wrong types, unknown fields, and items with no identity of their own. */
export function checkTypes(value: Json, schema: Schema, start: FieldPath = []): FieldProblem[] {
  // Nearly every value is valid, so the path is copied only when there is a problem.
  const path = [...start];
  const problems: FieldProblem[] = [];

  function checkAt(step: PathStep, child: Json, known: Schema | undefined, mustBeKnown = false): void {
    path.push(step);
    if (!known && mustBeKnown) problems.push({ path: [...path], cause: "is not in the schema" });
    else check(child, resolveSchema(known));
    path.pop();
  }

  function check(value: Json, schema: Schema): void {
    if (value === null) return;
    const expected = unmetType(value, schema);
    if (expected) {
      const mergeable =
        schema.type === "int-or-string" || (schema.type === "integer" && typeof value === "number");
      problems.push({ path: [...path], cause: `must be ${expected}`, mergeable });
    } else if (isList(value)) {
      const before = problems.length;
      for (let i = 0; i < value.length; i++) checkAt(i, value[i] as Json, schema.items);
      if (problems.length === before && isGranularList(schema))
        for (const problem of checkIdentities(value, schema, path)) problems.push(problem);
    } else if (isObject(value)) {
      const closed = !schema.open && hasFields(schema);
      for (const name of Object.keys(value))
        checkAt(name, value[name] as Json, fieldSchema(schema, name), closed);
    }
  }

  check(value, schema);
  return problems;
}

/**
 * What stops a manifest from being stored. Only a server-side apply needs a key of its own for each item of a built-in
 * list, and only it refuses a null that a CRD forbids. Other writes drop that null.
 */
export function checkSent(manifest: Json, { origin, schema }: Kind, method: WriteMethod): FieldProblem[] {
  const isStrict = method === "server-side";
  if (origin !== "built-in")
    return checkCustom(withDefaults(isStrict ? manifest : withoutNulls(manifest), schema), undefined, schema);
  return checkTypes(manifest, resolveSchema(schema)).filter(
    ({ cause }) => isStrict || !(cause === REPEATED || cause.startsWith(NEEDS_KEY)),
  );
}

function unmetType(value: Json, schema: Schema): string | undefined {
  if (schema.items) return isList(value) ? undefined : "a list";
  if (!schema.type) return wantsObject(schema) && !isObject(value) ? "a map" : undefined;
  const [name, accepts] = SCALARS[schema.type];
  return accepts(value) ? undefined : name;
}

function checkIdentities(list: readonly Json[], schema: Schema, path: FieldPath): FieldProblem[] {
  const seen = new Set<string>();
  return list.flatMap((item, i) => {
    const problem = (cause: string) => [{ path: [...path, i], cause }];
    const step = itemStep(item, schema);
    if (item === null) return problem("must not be null");
    if (step === undefined)
      return problem(schema.keys ? `${NEEDS_KEY}: ${schema.keys.join(", ")}` : SET_OF_OBJECTS);
    if (seen.has(step)) return problem(REPEATED);
    seen.add(step);
    return [];
  });
}

/** What stops a custom resource from being stored. As on the server, faults that `old` already has pass. */
export function checkCustom(value: Json, old: Json | undefined, schema: Schema): FieldProblem[] {
  const known = new Set(checkTypes(old ?? null, schema).map(canonicalJson));
  const faults = checkTypes(value, schema).filter(
    (problem) => problem.cause !== SET_OF_OBJECTS && !known.has(canonicalJson(problem)),
  );
  return [...faults, ...checkPresence(value, old, schema)];
}

function checkPresence(
  value: Json,
  old: Json | undefined,
  schema: Schema,
  path: FieldPath = [],
): FieldProblem[] {
  // Only metadata has a `ref`, and it drops its nulls.
  if (schema.ref || isTypeless(schema) || equal(value, old)) return [];
  if (value === null) return schema.nullable ? [] : [{ path, cause: "would be null, and is not nullable" }];
  if (isList(value)) {
    const keyed = schema.keys && isList(old) ? old : [];
    const oldItems = new Map(keyed.map((item) => [itemStep(item, schema), item]));
    return value.flatMap((item, i) =>
      checkPresence(item, oldItems.get(itemStep(item, schema)), schema.items ?? {}, [...path, i]),
    );
  }
  if (!isObject(value)) return [];
  const missing = (schema.required ?? []).filter((name) => !Object.hasOwn(value, name));
  return [
    ...missing.map((name) => ({ path: [...path, name], cause: "is required" })),
    ...Object.entries(value).flatMap(([name, field]) =>
      checkPresence(field, isObject(old) ? own(old, name) : undefined, fieldSchema(schema, name) ?? {}, [
        ...path,
        name,
      ]),
    ),
  ];
}
