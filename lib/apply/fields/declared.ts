import type { PathStep } from "../../base/field-path.ts";
import { canonicalJson, isList, isObject, type Json, listAt, own, parseJson } from "../../base/json.ts";
import type { Leaf } from "./leaf.ts";

/**
 * The fields that Git declares for an object, with their values: FieldsV1's tree (`f:name`,
 * `k:{"port":80}`, `v:"member"`), with a value at each leaf. It is stored, and is read without a schema.
 */
export type Declared = Branch | Leaf;
export type Branch = {
  readonly fields: Readonly<Record<string, Declared>>;
  /** The member or the key that leads here derives from a Secret. */
  readonly sensitive?: true;
};

export function isBranch(node: Declared): node is Branch {
  return "fields" in node;
}

export function childAt({ fields }: Branch, step: Exclude<PathStep, number>): Declared | undefined {
  return own(fields, encodeStep(step));
}

export function encodeStep(step: Exclude<PathStep, number>): string {
  if (typeof step === "string") return `f:${step}`;
  return "key" in step ? `k:${canonicalJson(step.key)}` : `v:${canonicalJson(step.member)}`;
}

// Every review reads its claim anew, but the same few steps come back. A field's name is worth keeping
// too: a freshly cut string is slow to look a property up with.
const decodedSteps = new Map<string, Exclude<PathStep, number>>();
const MAX_DECODED_STEPS = 10_000;

export function decodeStep(step: string): Exclude<PathStep, number> {
  let decoded = decodedSteps.get(step);
  if (decoded === undefined) {
    decoded = parseStep(step);
    if (decodedSteps.size >= MAX_DECODED_STEPS) decodedSteps.clear();
    decodedSteps.set(step, decoded);
  }
  return decoded;
}

function parseStep(step: string): Exclude<PathStep, number> {
  const text = step.slice(2);
  if (step.startsWith("f:")) return text;
  const value = parseJson(text);
  return step.startsWith("k:") && isObject(value) ? { key: value } : { member: value };
}

/** What `step` leads to. Items that share one key come as a list, which then matches no declared item. */
export function follow(value: Json | undefined, step: Exclude<PathStep, number>): Json | undefined {
  if (typeof step === "string") return isObject(value) ? (own(value, step) ?? undefined) : undefined;
  if (!isList(value)) return undefined;
  if ("member" in step) return value.find((item) => item === step.member);
  let items = value;
  for (const name in step.key) items = withField(items, name, step.key[name]);
  return items.length > 1 ? items : items[0];
}

export function followPath(root: Json | undefined, path: readonly PathStep[]): Json | undefined {
  return path.reduce(
    (value, step) => (typeof step === "number" ? listAt(value)[step] : follow(value, step)),
    root,
  );
}

/** A key with a zero value is not stored, as in `imagePullSecrets: [{}]`. */
function withField(items: readonly Json[], name: string, value: Json | undefined): Json[] {
  return value
    ? items.filter((item) => isObject(item) && item[name] === value)
    : items.filter((item) => isObject(item) && (own(item, name) ?? value) === value);
}
