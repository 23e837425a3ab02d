import {
  at,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapValues,
  textAt,
} from "../../base/json.ts";
import type { Limits, Schema, TransitionRule } from "./schema.ts";

const OBJECT_META = "meta.v1.ObjectMeta";

const SCALARS = ["string", "integer", "number", "boolean"] as const;
const PATCH_STRATEGIES = ["merge", "retainKeys", "replace"] as const;
const TIME_FORMATS = ["date", "date-time", "duration"] as const;
const LIMIT_TYPES: Readonly<Record<keyof Limits, string>> = {
  enum: "list",
  pattern: "string",
  minimum: "number",
  maximum: "number",
  exclusiveMinimum: "boolean",
  exclusiveMaximum: "boolean",
  minLength: "number",
  maxLength: "number",
  minItems: "number",
  maxItems: "number",
};

/** What a schema node inherits from its ancestors. `ruled`: an ancestor has a transition rule. */
type Inherited = { readonly open: boolean; readonly ruled: boolean; readonly keepsLimits: boolean };

/** Named types whose published schema hides how they behave. */
const SPECIAL_TYPES = new Map<string, Schema>([
  ["api.resource.Quantity", { type: "quantity" }],
  ["util.intstr.IntOrString", { type: "int-or-string" }],
  ["pkg.runtime.RawExtension", { atomic: true }],
]);

/** `io.k8s.api.apps.v1.Deployment` becomes `apps.v1.Deployment`. */
export function shortTypeName(name: string): string {
  return name.split(".").slice(-3).join(".");
}

export function isSpecialType(name: string): boolean {
  return SPECIAL_TYPES.has(shortTypeName(name));
}

/** Converts a node of the API server's OpenAPI v3, or of a CRD's `openAPIV3Schema`. */
export function fromOpenApi(node: Json | undefined, { keepsLimits = false } = {}): Schema {
  return convert(node, { open: false, ruled: false, keepsLimits });
}

/** Below `preserve-unknown-fields` an apply accepts unknown keys at any depth, though it may not store them. */
function convert(node: Json | undefined, above: Inherited): Schema {
  if (!isObject(node)) return {};
  const preserve = node["x-kubernetes-preserve-unknown-fields"] === true;
  const open = above.open || preserve;
  const transitions = transitionRules(node);
  const ruled = above.ruled || transitions.length > 0;
  const format = ruled && TIME_FORMATS.find((name) => name === node.format);
  const mapType = node["x-kubernetes-map-type"];
  const schema: Schema = {
    ...shapeOf(node, { ...above, open, ruled }),
    ...(above.keepsLimits && limitsOf(node)),
    ...patchingOf(node),
    ...(open && { open }),
    ...(preserve && { preserve }),
    ...(node.nullable === true && { nullable: true }),
    ...(isList(node.required) && { required: node.required.map(String) }),
    ...(mapType !== undefined && { atomic: mapType === "atomic" }),
    ...(node.default !== undefined && { default: node.default }),
    ...(transitions.length > 0 && { transitions }),
    ...(format && { format }),
  };
  return node["x-kubernetes-embedded-resource"] === true ? asResource(schema) : schema;
}

function limitsOf(node: JsonObject): Schema {
  const limits = Object.entries(LIMIT_TYPES).flatMap(([name, type]) => {
    const value = node[name];
    return (isList(value) ? "list" : typeof value) === type ? [[name, value]] : [];
  });
  return limits.length > 0 ? { limits: Object.fromEntries(limits) } : {};
}

/** A resource has standard metadata, whatever its own schema says. */
export function asResource(schema: Schema): Schema {
  const text: Schema = { type: "string" };
  return {
    ...schema,
    fields: { ...schema.fields, apiVersion: text, kind: text, metadata: { ref: OBJECT_META } },
  };
}

/** A reference that has properties beside it is wrapped in `allOf`. */
export function referenceIn(node: JsonObject): string | undefined {
  return textAt(listAt(node, "allOf")[0], "$ref") ?? textAt(node, "$ref");
}

function shapeOf(node: JsonObject, inherited: Inherited): Schema {
  const reference = referenceIn(node);
  if (reference) return SPECIAL_TYPES.get(shortTypeName(reference)) ?? { ref: shortTypeName(reference) };
  if (node["x-kubernetes-int-or-string"] === true) return { type: "int-or-string" };
  if (node.type === "array") return { items: convert(node.items, inherited), ...listIdentity(node) };
  if (node.type === "string" && node.format === "byte") return { type: "bytes" };
  const type = SCALARS.find((scalar) => scalar === node.type);
  if (type) return { type };
  const { properties, additionalProperties: others } = node;
  const contents: Schema = {
    ...(isObject(properties) && { fields: mapValues(properties, (field) => convert(field, inherited)) }),
    ...(isObject(others) && { values: convert(others, inherited) }),
    ...(others === true && { values: { nullable: true } }),
  };
  return node.type === "object" && !contents.fields && !contents.values ? { object: true } : contents;
}

function listIdentity(node: JsonObject): Schema {
  const listType = at(node, "x-kubernetes-list-type");
  const keys = at(node, "x-kubernetes-list-map-keys");
  if (listType === "map" && isList(keys)) return { keys: keys.map(String) };
  if (listType !== undefined) return listType === "set" ? { set: true } : {};
  if (!textAt(node, "x-kubernetes-patch-strategy")?.includes("merge")) return {};
  const mergeKey = textAt(node, "x-kubernetes-patch-merge-key");
  return mergeKey ? { keys: [mergeKey] } : { set: true };
}

function patchingOf(node: JsonObject): Schema {
  const named = textAt(node, "x-kubernetes-patch-strategy")?.split(",");
  if (!named) return {};
  const patchKey = textAt(node, "x-kubernetes-patch-merge-key");
  return { patch: PATCH_STRATEGIES.filter((name) => named.includes(name)), ...(patchKey && { patchKey }) };
}

function transitionRules(node: JsonObject): TransitionRule[] {
  return listAt(node, "x-kubernetes-validations").flatMap((validation): TransitionRule[] => {
    const rule = textAt(validation, "rule") ?? "";
    const message = textAt(validation, "message");
    if (!/\boldSelf\b/.test(rule)) return [];
    const optional = at(validation, "optionalOldSelf") === true;
    return [{ rule, ...(message && { message }), ...(optional && { optional }) }];
  });
}
