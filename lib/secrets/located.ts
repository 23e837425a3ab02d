// Where in a sensitive text its secrets stand, so that a plan can show the rest of a file.

import { type PointerPath, valueAt } from "../base/field-path.ts";
import { equal, type Json } from "../base/json.ts";
import { isChecksum } from "./checksums.ts";
import type { Span } from "./credentials.ts";

/** All the secrets of the text at `path`, which had this `length` when they were found. */
export type Located = {
  readonly path: PointerPath;
  readonly length: number;
  readonly spans: readonly Span[];
};

/** A sensitive path that is not among `located` is secret as a whole. */
export type Marked = {
  readonly manifest: Json;
  readonly sensitive?: readonly PointerPath[];
  readonly located?: readonly Located[];
};

/** Several lines, or JSON. */
const HAS_PARTS = /\n.|^\s*[{[]/s;

/** Undefined if the value at the sensitive path is secret as a whole, or has changed since it was searched. */
export function spansAt({ manifest, located }: Marked, path: PointerPath): readonly Span[] | undefined {
  const entry = located?.find((each) => equal(each.path, path));
  const text = entry && valueAt(manifest, path);
  return typeof text === "string" && text.length === entry?.length ? entry.spans : undefined;
}

/** The object's `located`, after a mask has found secrets at the paths `found`. */
export function locatedAfter(
  object: Marked,
  found: readonly PointerPath[],
  search: (path: PointerPath) => readonly Span[],
): Located[] {
  const { manifest, sensitive = [], located = [] } = object;
  const isAmong = (paths: readonly PointerPath[], path: PointerPath) =>
    paths.some((each) => equal(each, path));
  const again = new Map<string, Located>();
  for (const path of found) {
    const text = valueAt(manifest, path);
    if (typeof text !== "string" || !HAS_PARTS.test(text)) continue;
    if (path.at(-2) === "annotations" && isChecksum(`${path.at(-1)}`, text)) continue;
    // Each mask knows other secrets. What an earlier one marked without saying where stays secret as a whole.
    const earlier = isAmong(sensitive, path) ? spansAt(object, path) : [];
    const now = search(path);
    if (!earlier || now.length === 0) continue;
    const spans = new Map([...earlier, ...now].map((span) => [`${span.start} ${span.end}`, span]));
    again.set(JSON.stringify(path), { path, length: text.length, spans: [...spans.values()] });
  }
  return [...located.filter(({ path }) => !isAmong(found, path)), ...again.values()];
}
