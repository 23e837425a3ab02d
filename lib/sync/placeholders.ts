// What a plugin fills in is not in Git. Writing the placeholder in its place would destroy the real value.

import { type PartlyUnknown, standInFields } from "../apply/difference/unknown-fields.ts";
import { Failure } from "../base/failure.ts";
import { formatPointerPath, type PointerPath } from "../base/field-path.ts";
import { at, isList, isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isSecret, withDecodedData } from "../secrets/secret.ts";
import { twinOf } from "./live-values.ts";

/** The placeholders of tools that driftgate has no renderer for: `${NAME}`, `<name>`, `{{ name }}` and vals' `ref+vault://`. */
const LIKELY =
  /\$\{[\w.:/#-]{1,200}\}|<\w[^<>\n]{0,200}>|\{\{[^{}\n]{1,200}\}\}|\bref\+\w+:\/\/\S+|^\$[A-Z_][A-Z\d_]*$/g;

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
 * are ordinary in scripts and templates, so they count only where a plugin renders the source, or as a Secret's whole value.
 */
export function refuseUnfilled(
  manifest: Manifest,
  live: JsonObject,
  { byPlugin }: { byPlugin: boolean },
): void {
  if (!byPlugin && !isSecret(manifest)) return;
  function isUnfilled(ours: string, theirs: string, path: PointerPath): boolean {
    const missing = [...ours.matchAll(LIKELY)].filter(([placeholder]) => !theirs.includes(placeholder));
    const first = missing[0];
    const last = missing.at(-1);
    if (!first || !last || theirs === "") return false;
    if (isSecret(manifest) && path[0] === "data") return byPlugin || first[0] === ours.trim();
    const start = ours.slice(0, first.index);
    const end = ours.slice(last.index + last[0].length);
    const isFilledIn =
      theirs.length > start.length + end.length && theirs.startsWith(start) && theirs.endsWith(end);
    return byPlugin && isFilledIn;
  }
  const path = findText(withDecodedData(manifest), withDecodedData(live as Manifest), [], isUnfilled);
  if (!path) return;
  throw new Failure(
    "unsupported",
    `${formatPointerPath(path)} looks like a plugin's placeholder, and the cluster has a real value there, so the object is not applied; if the text is meant as it is, write it to the cluster yourself first`,
  );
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
