// The parts of an object that Git does not tell. A gap is held in the object's JSON as an unknown, which survives
// defaulting and moves with its field.

import { untypedNumber } from "../../../../apply/cel/from-json.ts";
import { type Clues, Mapping, Unknown, type Value } from "../../../../apply/cel/runtime/values.ts";
import { awaitedBy, isUnknown, unknown } from "../../../../apply/difference/unknown.ts";
import type { PointerPath } from "../../../../base/field-path.ts";
import { isList, isObject, type Json, type JsonObject, own } from "../../../../base/json.ts";

type Gap = Clues & {
  /** It completes "it depends on". */
  readonly reason: string;
  /** The field may be absent. */
  readonly isDoubtful?: boolean;
};

/** A gap under this key says that its map may have any other keys. No manifest has a key with this character. */
export const OTHER_KEYS = "\0";

const MARK = "gap";

export function gap(reason: string, facts: Omit<Gap, "reason"> = {}): Json {
  return unknown(MARK, JSON.stringify({ reason, ...facts }));
}

/** The cluster sets the field. The gap's `id` says that an update leaves it as it is. */
export function assigned(path: string, facts: Omit<Gap, "reason"> = {}): Json {
  return gap(`${path}, which the cluster sets`, { id: path, ...facts });
}

/** A plain manifest may leave its namespace to whoever applies it. */
export const UNNAMED_NAMESPACE = gap("the namespace, which the manifest does not name", {
  prefix: "",
  id: "namespace",
});

function readGap(value: Json | undefined): Gap | undefined {
  if (!isUnknown(value)) return undefined;
  const [mark, facts = ""] = awaitedBy(value);
  return mark === MARK ? JSON.parse(facts) : { reason: "a value that is not known yet" };
}

/** Sets a field, and makes the maps that lead to it. A map that is made only for a doubtful field is doubtful itself. */
export function withField(object: JsonObject, path: PointerPath, value: Json): JsonObject {
  function set(node: Json | undefined, [step, ...rest]: PointerPath): Json {
    if (step === undefined || (node === undefined && readGap(value)?.isDoubtful)) return value;
    if (isList(node)) return node.map((item, i) => (`${i}` === step ? set(item, rest) : item));
    if (node !== undefined && !isObject(node)) return node;
    return { ...node, [step]: set(own(node, step), rest) };
  }
  const result = set(object, path);
  return isObject(result) ? result : object;
}

/** `defaults` is set for an object whose schema is not known, so that any absent field may have a default. */
export function toValue(value: Json, defaults?: Unknown): Value {
  if (typeof value === "number") return untypedNumber(value);
  if (isList(value)) return value.map((item) => toValue(item, defaults));
  if (!isObject(value)) {
    const found = readGap(value);
    return found ? new Unknown(found.reason, found) : value;
  }
  const mapping = new Mapping();
  mapping.defaults = defaults;
  for (const [key, field] of Object.entries(value)) {
    const found = readGap(field);
    if (found && key === OTHER_KEYS) mapping.others = new Unknown(found.reason);
    else if (found?.isDoubtful) mapping.doubtful.set(key, new Unknown(found.reason, found));
    else mapping.entries.set(key, toValue(field, key === "metadata" ? undefined : defaults));
  }
  return mapping;
}
