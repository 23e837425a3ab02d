import { invalidInput } from "../base/failure.ts";
import { at, isObject, type Json, type JsonObject, listAt, mapValues, own, without } from "../base/json.ts";
import type { ObjectType } from "./catalog.ts";
import { splitApiVersion } from "./manifest.ts";
import { isSpecialType, referenceIn } from "./schema/openapi.ts";

// Types that refer to each other can multiply when they are written out.
const MAX_NODES = 200_000;

/** A kind's schema in an API server's OpenAPI v3 document, with the types that it refers to written out, as in a CRD. */
export function schemaInDocument(document: Json, { apiVersion, kind }: ObjectType): Json | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  const components = at(document, "components", "schemas");
  if (!isObject(components)) return undefined;
  const types: JsonObject = components;
  let nodes = 0;

  function inline(node: Json, within: readonly string[]): Json {
    if (!isObject(node)) return node;
    if (++nodes > MAX_NODES) throw invalidInput(`the schema of ${kind} is too large`);
    const name = referenceIn(node)?.split("/").at(-1);
    if (name !== undefined && !isSpecialType(name)) {
      // A recursive type is cut off here, and accepts any fields from this point down.
      const target = within.includes(name)
        ? { "x-kubernetes-preserve-unknown-fields": true }
        : own(types, name);
      return inline({ ...(isObject(target) && target), ...without(node, ["allOf", "$ref"]) }, [
        ...within,
        name,
      ]);
    }
    const { properties, items, additionalProperties: others } = node;
    return {
      ...node,
      ...(isObject(properties) && { properties: mapValues(properties, (field) => inline(field, within)) }),
      ...(items && { items: inline(items, within) }),
      ...(others && { additionalProperties: inline(others, within) }),
    };
  }

  const root = Object.values(types).find((type) =>
    listAt(type, "x-kubernetes-group-version-kind").some(
      (as) => at(as, "group") === group && at(as, "version") === version && at(as, "kind") === kind,
    ),
  );
  return root && inline(root, []);
}
