import { isObject, own, parseJson, stringifyJson } from "../../base/json.ts";
import { VALUE_WIDTH } from "./abbreviate.ts";
import type { Detail } from "./detail.ts";
import type { PlanItem } from "./item.ts";

// Shortens an object's details for text and Markdown, and loses nothing.

const INLINE_WIDTH = 160;
const MIN_NESTED = 3;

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
  if (json.length <= VALUE_WIDTH || json.length > 2 * INLINE_WIDTH) return detail;
  const value = parseJson(json);
  if (!isObject(value) || stringifyJson(own(value, key) ?? null) !== name) return detail;
  const rest = stringifyJson(Object.fromEntries(Object.entries(value).filter(([field]) => field !== key)));
  // A line break reads better as one. An escape may also stand for a character that cannot be seen.
  if (rest.length > INLINE_WIDTH || json.includes("\\")) return detail;
  return { ...detail, old: undefined, new: undefined, instead: rest };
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
