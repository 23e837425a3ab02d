import {
  equal,
  isObject,
  type JsonObject,
  objectAt,
  own,
  parseJson,
  stringifyJson,
  without,
} from "../../base/json.ts";
import { VALUE_WIDTH } from "./abbreviate.ts";
import type { Detail } from "./detail.ts";
import type { PlanItem } from "./item.ts";

// Shortens an object's details for text and Markdown, and loses nothing.

const INLINE_WIDTH = 160;
const MIN_NESTED = 3;

const KEY_REFS = { configMapKeyRef: "ConfigMap", secretKeyRef: "Secret" };
const KEYED_ITEM = /\[(\w+)=("[^"\\]*")\]$/;
const CONTAINER_ITEM = /^([\w.]+\.(?:containers|initContainers)\[name="[^"]*"\])\.(\w+\[\w+="[^"]*"\])$/;

export function compact(item: PlanItem): PlanItem {
  return item.object ? { ...item, details: nested(item.details.map(inlined)) } : item;
}

/** A small list item that comes or goes takes one line, without the key that its path gives. */
function inlined(detail: Detail): Detail {
  const { label, old, new: next, instead, hunks } = detail;
  const json = old ?? next;
  const [, key, name] = KEYED_ITEM.exec(label) ?? [];
  if (!key || !json?.startsWith("{") || (old && next) || instead || hunks) return detail;
  if (json.length > 2 * INLINE_WIDTH) return detail;
  const value = parseJson(json);
  if (!isObject(value) || stringifyJson(own(value, key) ?? null) !== name) return detail;
  const fields = without(value, [key]);
  const rest = describeKeyRef(fields) ?? (json.length > VALUE_WIDTH && stringifyJson(fields));
  // A line break reads better as one. An escape may also stand for a character that cannot be seen.
  if (!rest || rest.length > INLINE_WIDTH || json.includes("\\")) return detail;
  return { ...detail, old: undefined, new: undefined, instead: rest };
}

/** For a variable that is nothing but a key of a ConfigMap or a Secret: `from ConfigMap "settings", key "port"`. */
function describeKeyRef(variable: JsonObject): string | undefined {
  for (const [field, kind] of Object.entries(KEY_REFS)) {
    const { name, key, optional } = objectAt(variable, "valueFrom", field);
    if (typeof name !== "string" || typeof key !== "string") continue;
    if (equal(variable, { valueFrom: { [field]: { name, key, ...(optional === true && { optional }) } } }))
      return `from ${kind} ${stringifyJson(name)}, ${optional ? "optional " : ""}key ${stringifyJson(key)}`;
  }
  return undefined;
}

/** A run of one-line items in one container's lists, such as its variables, goes under one line with the container's path. */
function nested(details: readonly Detail[]): Detail[] {
  const runs: { readonly container?: string; readonly details: Detail[] }[] = [];
  for (const detail of details) {
    const isOneLine = !detail.hunks && `${detail.old ?? ""}${detail.new ?? ""}`.length <= VALUE_WIDTH;
    const container = isOneLine ? CONTAINER_ITEM.exec(detail.label)?.[1] : undefined;
    const last = runs.at(-1);
    if (container && last?.container === container) last.details.push(detail);
    else runs.push({ container, details: [detail] });
  }
  return runs.flatMap(({ container, details }): Detail[] => {
    if (!container || details.length < MIN_NESTED) return details;
    const below = details.map((detail) => ({
      ...detail,
      label: `  ${detail.label.slice(container.length + 1)}`,
    }));
    return [{ tone: "plain", label: `${container}:` }, ...below];
  });
}
