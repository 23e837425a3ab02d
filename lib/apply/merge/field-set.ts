import { type FieldPath, formatPath, type PathStep } from "../../base/field-path.ts";
import {
  canonicalJson,
  compareText,
  isObject,
  type Json,
  type JsonObject,
  parseClusterJson,
  parseJson,
} from "../../base/json.ts";
import { unicodeEscape } from "../../base/printable.ts";

/**
 * A set of paths, as a tree of encoded steps. A node may have members below it without being a member itself. No child
 * is empty, so equal sets have equal trees.
 */
export type FieldSet = { readonly member: boolean; readonly children: ReadonlyMap<string, FieldSet> };
/** A `FieldPath` as FieldsV1 spells it: `f:spec`, `k:{"port":80}`, `v:"member"`. Claims and observations store this form. */
export type FieldsV1Path = readonly string[];

/** FieldsV1 has no list indices. */
export type FieldsV1Step = Exclude<PathStep, number>;

export const NOTHING: FieldSet = { member: false, children: new Map() };
/** The set that holds only the empty path. */
export const ITSELF: FieldSet = { member: true, children: new Map() };

export function isEmpty(set: FieldSet): boolean {
  return !set.member && set.children.size === 0;
}

export function fieldSet(member: boolean, children: Iterable<readonly [string, FieldSet]>): FieldSet {
  return { member, children: new Map([...children].filter(([, child]) => !isEmpty(child))) };
}

export function childOf(set: FieldSet, step: string): FieldSet {
  return set.children.get(step) ?? NOTHING;
}

export function withItself(set: FieldSet): FieldSet {
  return { member: true, children: set.children };
}

export function mapChildren(set: FieldSet, change: (child: FieldSet, step: string) => FieldSet): FieldSet {
  return fieldSet(
    set.member,
    [...set.children].map(([step, child]) => [step, change(child, step)]),
  );
}

export function fromPaths(paths: readonly FieldsV1Path[]): FieldSet {
  return paths
    .map((path) => path.reduceRight((rest, step) => fieldSet(false, [[step, rest]]), ITSELF))
    .reduce(union, NOTHING);
}

export function pathsOf(set: FieldSet): FieldsV1Path[] {
  const below = [...set.children].flatMap(([step, child]) => pathsOf(child).map((rest) => [step, ...rest]));
  return set.member ? [[], ...below] : below;
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(a)) return b;
  if (isEmpty(b)) return a;
  const children = new Map(a.children);
  for (const [step, child] of b.children) children.set(step, union(childOf(a, step), child));
  return { member: a.member || b.member, children };
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return NOTHING;
  const { children } = mapChildren(a, (child, step) => intersection(child, childOf(b, step)));
  return { member: a.member && b.member, children };
}

export function difference(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return a;
  const { children } = mapChildren(a, (child, step) => difference(child, childOf(b, step)));
  return { member: a.member && !b.member, children };
}

/** Without the paths of `roots`, and without anything beneath them. */
export function withoutSubtrees(set: FieldSet, roots: FieldSet): FieldSet {
  if (roots.member) return NOTHING;
  if (isEmpty(roots)) return set;
  return mapChildren(set, (child, step) => withoutSubtrees(child, childOf(roots, step)));
}

/** The part of a set at and below a path. */
export function subsetAt(set: FieldSet, path: FieldPath): FieldSet {
  return path.reduce<FieldSet>(
    (node, step) => (typeof step === "number" ? NOTHING : childOf(node, encodeStep(step))),
    set,
  );
}

export function encodeStep(step: FieldsV1Step): string {
  if (typeof step === "string") return `f:${step}`;
  return "key" in step ? `k:${canonicalJson(step.key)}` : `v:${canonicalJson(step.member)}`;
}

// Every review parses its claim afresh, but the same few steps recur. Field names are cached too, because property
// lookup with a freshly sliced string is slow.
const decodedSteps = new Map<string, FieldsV1Step>();

const MAX_DECODED_STEPS = 10_000;

export function decodeStep(step: string): FieldsV1Step {
  let decoded = decodedSteps.get(step);
  if (decoded === undefined) {
    decoded = parseStep(step);
    if (decodedSteps.size >= MAX_DECODED_STEPS) decodedSteps.clear();
    decodedSteps.set(step, decoded);
  }
  return decoded;
}

function parseStep(step: string): FieldsV1Step {
  const text = step.slice(2);
  if (step.startsWith("f:")) return text;
  const value = parseJson(text);
  return step.startsWith("k:") && isObject(value) ? { key: value } : { member: value };
}

export function encodePath(path: FieldPath): FieldsV1Path {
  return path.map((step) => encodeStep(typeof step === "number" ? `${step}` : step));
}

/** The set as `managedFields` holds it. The root is never a member. */
export function toFieldsV1(set: FieldSet): JsonObject {
  const children = [...set.children]
    .sort(([a], [b]) => compareText(a, b))
    .map(([step, child]): [string, Json] => [spell(step), toFieldsV1(child)]);
  return Object.fromEntries(set.member && children.length > 0 ? [[".", {}], ...children] : children);
}

/** Undefined if the value is not FieldsV1. */
export function fromFieldsV1(value: Json): FieldSet | undefined {
  const set = readNode(value);
  return set && { member: false, children: set.children };
}

/** As the API server names a field in a conflict: `.spec.ports[port=80,protocol="TCP"].name`. */
export function serverPath(path: FieldsV1Path): string {
  return path
    .map(decodeStep)
    .map((step) => (typeof step === "string" ? `.${step}` : formatPath([step])))
    .join("");
}

function readNode(value: Json): FieldSet | undefined {
  if (!isObject(value)) return undefined;
  if (Object.keys(value).length === 0) return ITSELF;
  const children = new Map<string, FieldSet>();
  for (const [text, node] of Object.entries(value)) {
    if (text === ".") continue;
    const step = readStep(text);
    const child = readNode(node);
    if (step === undefined || !child) return undefined;
    children.set(step, union(children.get(step) ?? NOTHING, child));
  }
  return fieldSet(Object.hasOwn(value, "."), children);
}

/** Normalises the JSON inside a step, because sets compare steps as text. */
function readStep(text: string): string | undefined {
  const prefix = text.slice(0, 2);
  if (prefix === "f:") return text;
  try {
    const value = parseClusterJson(text.slice(2));
    return prefix === "v:" || (prefix === "k:" && isObject(value))
      ? prefix + canonicalJson(value)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Spells a step as Go does, where an exponent has two digits: `1e-07`. */
function spell(step: string): string {
  if (step.startsWith("f:")) return step;
  return escapeAsGo(step).replace(/"(?:[^"\\]|\\.)*"|e-(\d)\b/g, (text, digit?: string) =>
    digit ? `e-0${digit}` : text,
  );
}

/** In JSON, Go escapes what HTML or JavaScript could misread. */
export function escapeAsGo(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}
