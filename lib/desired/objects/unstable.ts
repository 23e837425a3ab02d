import { invalidInput } from "../../base/failure.ts";
import { formatPointerPath } from "../../base/field-path.ts";
import { equal, isList, isObject, type Json, mapValues, own, without } from "../../base/json.ts";
import { describeManifest, type Manifest } from "../../kube/manifest.ts";
import { isMask, isSecret } from "../../secrets/secret.ts";
import type { RenderedObject } from "./combine.ts";
import { stableText } from "./stable-text.ts";

export const UNSTABLE = "(differs on every render)";

/**
 * The objects of one render, with a marker wherever a second render of the same inputs differs. So random
 * passwords and their checksums are no change from one commit to the next, and are not guarded. A text keeps
 * its stable words, so that a real change beside a random one still shows.
 */
export function markUnstable(
  first: readonly RenderedObject[],
  second: readonly RenderedObject[],
): RenderedObject[] {
  return first.map((object, index) => {
    const twin = first.length === second.length ? second[index]?.manifest : undefined;
    if (twin?.kind !== object.manifest.kind)
      throw invalidInput(`${object.file}: two renders of the same inputs give different objects`);
    const unstable: string[][] = [];
    const marked = mark(object.manifest, twin, [], unstable) as Manifest;
    if (unstable.length === 0) return object;
    // An object whose name varies is a new object on each sync, as with `generateName`.
    const isNameless = marked.metadata.name === UNSTABLE || marked.metadata.namespace === UNSTABLE;
    return {
      ...object,
      unstable,
      manifest: isNameless ? { ...marked, metadata: without(marked.metadata, ["name"]) } : marked,
    };
  });
}

function mark(value: Json, twin: Json | undefined, path: string[], found: string[][]): Json {
  if (equal(value, twin)) return value;
  if (isList(value) && isList(twin) && value.length === twin.length)
    return value.map((item, i) => mark(item, twin[i], [...path, `${i}`], found));
  if (
    isObject(value) &&
    isObject(twin) &&
    (path.length < 1 || equal(Object.keys(value).sort(), Object.keys(twin).sort()))
  ) {
    return mapValues(value, (child, key) => mark(child, own(twin, key), [...path, key], found));
  }
  found.push(path);
  const isName = path.length === 2 && path[0] === "metadata";
  return typeof value === "string" && typeof twin === "string" && !isName && !isMask(value)
    ? stableText(value, twin, UNSTABLE)
    : UNSTABLE;
}

export function describeUnstable({ manifest, unstable = [] }: RenderedObject): string[] {
  const paths = unstable.slice(0, 10).map(formatPointerPath);
  // Only digests are left of a Secret's values, so no stable part of a value can be compared.
  const isBlind = isSecret(manifest) && unstable.some(([field]) => field === "data");
  const caveat = isBlind ? "; such a key could not be compared, so a real change to it does not show" : "";
  return paths.length > 0
    ? [`${describeManifest(manifest)} differs on every render at ${paths.join(", ")}${caveat}`]
    : [];
}
