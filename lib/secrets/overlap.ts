// Whether a Secret that is made from some file could hold a text that is about to be shown. It errs towards yes.

import type { FieldPath } from "../base/field-path.ts";
import type { Json } from "../base/json.ts";
import { credentialsIn, looksRandom } from "./credentials.ts";
import { withEscapesRead } from "./escapes.ts";
import { findInScalars, placeAt } from "./places.ts";
import { MIN_ANYWHERE, MIN_WORD, percentDecoded } from "./traces.ts";

const KEY = /^[\s-]*[\w./-]+:(?=\s)/gm;
/** What stands between the values of YAML, JSON and env files. */
const BETWEEN_VALUES = /[\n"',={}[\]]|: |- | #|[&!]\S+ /;
const WORD = /\S{8,}/g;
const BASE64_RUN = /[A-Za-z\d+/]{6,}/g;
/** A plan cuts long texts short, so only the start of a value is looked for. */
const START = 2 * MIN_ANYWHERE;

/** The texts that a mask would look at in a value, which is at `path` in its manifest. */
export function textsAtRisk(value: Json | undefined, path: FieldPath): string[] {
  return findInScalars(value, placeAt(path), (scalar, place) =>
    typeof scalar === "boolean" || place.isIdentity ? [] : [`${scalar}`],
  );
}

/** Builds a test for whether one of a file's values is in one of the `shown` texts, plain or encoded on either side. */
export function compileOverlap(shown: readonly string[]): (file: string) => boolean {
  const spellings = [...new Set(shown)].flatMap((text) => [
    text,
    withEscapesRead(text),
    percentDecoded(text),
    ...decodedIn(text),
  ]);
  const all = [...new Set(spellings)].map(dense).join("\n");
  const stretches = new Set<string>();
  for (let start = 0; start + MIN_ANYWHERE <= all.length; start++)
    stretches.add(all.slice(start, start + MIN_ANYWHERE));

  function isShown(value: string): boolean {
    const start = dense(value).slice(0, START);
    if (start.length < MIN_ANYWHERE) return start !== "" && all.includes(start);
    return stretches.has(start.slice(0, MIN_ANYWHERE)) && stretches.has(start.slice(-MIN_ANYWHERE));
  }
  return (file) => [file, ...decodedIn(file)].some((text) => valuesIn(text).some(isShown));
}

function valuesIn(text: string): string[] {
  const mayBeSecret = (value: string) =>
    value.length >= MIN_ANYWHERE || (value.length >= MIN_WORD && looksRandom(value));
  const values = text.replace(KEY, "").split(BETWEEN_VALUES).map(dense);
  return [
    ...values.filter(mayBeSecret),
    ...credentialsIn(text),
    ...(text.match(WORD) ?? []).flatMap(randomStretchesOf),
  ];
}

/** A password may hold any of the signs that part values, so its stretches are looked for one by one. */
function randomStretchesOf(word: string): string[] {
  if (!looksRandom(word)) return [];
  const starts = Array.from({ length: word.length - MIN_ANYWHERE + 1 }, (_, start) => start);
  return starts.map((start) => word.slice(start, start + MIN_ANYWHERE)).filter(looksRandom);
}

/** The stretches of base64 that stand for text. */
function decodedIn(text: string): string[] {
  const decoded = (text.match(BASE64_RUN) ?? []).map((run) => Buffer.from(run, "base64").toString("latin1"));
  return decoded.filter((part) => /^[\s!-~]+$/.test(part));
}

function dense(text: string): string {
  return text.replace(/\s+/g, "");
}
