import { formatPath } from "../../base/field-path.ts";
import {
  canonicalJson,
  compareText,
  isObject,
  type Json,
  type JsonObject,
  parseClusterJson,
} from "../../base/json.ts";
import { unicodeEscape } from "../../base/printable.ts";
import {
  decodeStep,
  type FieldSet,
  type FieldsV1Path,
  fieldSet,
  ITSELF,
  NOTHING,
  union,
} from "./field-set.ts";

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
