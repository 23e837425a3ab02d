// What a plugin fills in is not in Git. Writing the placeholder in its place would destroy the real value.

import { type PartlyUnknown, standInFields } from "../apply/difference/unknown-fields.ts";
import { ownersAt } from "../apply/merge/owners.ts";
import { Failure } from "../base/failure.ts";
import { formatPointerPath, type PointerPath } from "../base/field-path.ts";
import { at, isList, isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isSecret, withDecodedData } from "../secrets/secret.ts";
import { twinOf } from "./live-values.ts";
import { isOwnApply, storedEntriesOf } from "./string-data.ts";

/** The placeholders of tools that driftgate has no renderer for. */
const LIKELY = new RegExp(
  [
    /\$\{[^{}\n]{1,200}\}/,
    /<\w[^<>\n]{0,200}>/,
    /\{\{[^{}\n]{1,200}\}\}/,
    /\bref\+\w+:\/\/\S+/,
    // `$NAME` must stand apart, since a password or its hash may hold a dollar sign.
    /(?<=^|[\s:=@"'])\$[A-Z_][A-Z\d_]*(?=$|[\s:@/;&"'])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const LONGEST_LABEL = 40;

/** Throws if the object has a field that the render marked as a vault placeholder or as encrypted. */
export function refuseStandIns(object: PartlyUnknown): void {
  const [field] = standInFields(object);
  if (!field) return;
  const cause =
    field.cause === "vault"
      ? "holds a vault placeholder, which driftgate cannot fill in"
      : "depends on a value that SOPS encrypts, which driftgate cannot decrypt";
  throw new Failure("unsupported", `${formatPointerPath(field.path)} ${cause}; the object is not applied`);
}

/**
 * Throws if the write would put what looks like a placeholder over the value that stands for it in the cluster. Such texts
 * are ordinary in scripts and templates, so they count only in a Secret, or where a plugin renders the source.
 */
export function refuseUnfilled(
  manifest: Manifest,
  live: JsonObject,
  { byPlugin }: { byPlugin: boolean },
): void {
  if (!byPlugin && !isSecret(manifest)) return;
  function isUnfilled(ours: string, theirs: string, path: PointerPath): boolean {
    const [first, ...more] = missingIn(theirs, ours);
    if (!first || theirs === "") return false;
    if (!isSecret(manifest) || path[0] !== "data") return byPlugin && isFilledIn(ours, theirs);
    if (byPlugin || first[0] === ours.trim()) return true;
    const isOneWord = !/\s/.test(ours.trim());
    if (isOneWord && [first, ...more].some((placeholder) => hasValueFor(placeholder, theirs))) return true;
    // If the live text came from Git, it is a script or a template that gains a variable.
    if (!isOneWord && isAsApplied(live, path)) return false;
    return isFilledIn(ours, theirs) || hasFilledLine(ours, theirs);
  }
  const path = findText(withDecodedData(manifest), withDecodedData(live as Manifest), [], isUnfilled);
  if (!path) return;
  throw new Failure(
    "unsupported",
    `${formatPointerPath(path)} looks like a plugin's placeholder, and the cluster has a real value there, so the object is not applied; if the text is meant as it is, write it to the cluster yourself first`,
  );
}

/** The placeholders in `ours` that the live text does not have. */
function missingIn(theirs: string, ours: string): RegExpExecArray[] {
  return [...ours.matchAll(LIKELY)].filter(([placeholder]) => !theirs.includes(placeholder));
}

/** The literal texts before, between and after the placeholders that the live text does not have. */
function literalsOf(ours: string, theirs: string): string[] {
  const missing = missingIn(theirs, ours);
  const starts = [0, ...missing.map((match) => match.index + match[0].length)];
  return starts.map((start, index) => ours.slice(start, missing[index]?.index));
}

/** Whether the text consists of these literals, in order, with something between them. */
function fits(text: string, literals: readonly string[]): boolean {
  const [start = "", ...inner] = literals;
  const end = inner.pop();
  if (end === undefined || !text.startsWith(start) || !text.endsWith(end)) return false;
  let position = start.length;
  for (const literal of inner) {
    const found = text.indexOf(literal, position);
    if (found < 0) return false;
    position = found + literal.length;
  }
  return position + end.length <= text.length && text.length > literals.join("").length;
}

/** Whether the live text is `ours` with something else in the placeholders' places. */
function isFilledIn(ours: string, theirs: string): boolean {
  return fits(theirs, literalsOf(ours, theirs));
}

/** As `isFilledIn`, for one line of a file whose other lines may change too: `password: ${PASSWORD}`. */
function hasFilledLine(ours: string, theirs: string): boolean {
  const lines = new Set(ours.split("\n"));
  const replaced = theirs.split("\n").filter((line) => !lines.has(line));
  return [...lines]
    .map((line) => literalsOf(line, theirs))
    .filter((literals) => literals.length > 1 && /\w/.test(literals[0] ?? ""))
    .some((literals) => replaced.some((line) => fits(line, literals)));
}

/** Whether a live URL or connection string has a value after the same `user:` or `password=`. The rest may differ. */
function hasValueFor({ input, index }: RegExpExecArray, theirs: string): boolean {
  const [label] = /\w+[:=]$/.exec(input.slice(Math.max(index - LONGEST_LABEL, 0), index)) ?? [];
  return label !== undefined && theirs.slice(0, -1).includes(label);
}

/** Whether the live value is one that driftgate applied, and that nobody else has written. */
function isAsApplied(live: JsonObject, path: PointerPath): boolean {
  const owners = ownersAt(storedEntriesOf(live), path);
  return owners.length > 0 && owners.every(isOwnApply);
}

/** The first path at which both values have a text, and the two texts pass the test. */
function findText(
  ours: Json | undefined,
  theirs: Json | undefined,
  path: PointerPath,
  test: (ours: string, theirs: string, path: PointerPath) => boolean,
): PointerPath | undefined {
  if (typeof ours === "string")
    return typeof theirs === "string" && test(ours, theirs, path) ? path : undefined;
  if (!isList(ours) && !isObject(ours)) return undefined;
  for (const [step, child] of Object.entries(ours)) {
    const twin = isList(theirs) ? twinOf(child, Number(step), theirs) : at(theirs, step);
    const found = findText(child, twin, [...path, step], test);
    if (found) return found;
  }
  return undefined;
}
