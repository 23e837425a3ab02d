import type { UnknownField } from "../../apply/difference/unknown-fields.ts";
import { type DigestKey, keyedDigest } from "../../base/digest.ts";
import { invalidInput } from "../../base/failure.ts";
import { formatPointerPath, type PointerPath, valueAt } from "../../base/field-path.ts";
import {
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  own,
  without,
} from "../../base/json.ts";
import { describeManifest, type Manifest } from "../../kube/manifest.ts";
import { isMask, withDecodedData } from "../../secrets/secret.ts";
import type { PlacedObject, RenderedObject } from "./combine.ts";
import { stableText } from "./stable-text.ts";

export const UNSTABLE = "(differs on every render)";

/** The objects of two renders of the same inputs, with their secret values. */
export type TwoRuns = readonly [readonly PlacedObject[], readonly PlacedObject[]];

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
      ...(object.baseMasks && {
        baseMasks: mark(object.baseMasks, second[index]?.baseMasks, [], []) as JsonObject,
      }),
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

/**
 * Gives each unstable field an id, which changes with whatever is real in the field and never with chance. The id is a
 * digest of the field in the `pinned` runs, where the random functions give fixed results. Without such runs, it is a
 * digest of the words on which the `sampled` runs agree.
 */
export function withRandomFields(
  objects: readonly RenderedObject[],
  { sampled, pinned }: { sampled: TwoRuns; pinned?: TwoRuns },
  digestKey: DigestKey,
): RenderedObject[] {
  const aligned = alignedWith(objects, pinned);
  return objects.map((object, index) => {
    if (!object.unstable) return object;
    const stable = stablePart(sampled, index);
    const fixed = aligned && stablePart(aligned, index);
    const unknown = object.unstable.map((path): UnknownField => {
      const words = valueAt(stable, path);
      const hasRealWords = typeof words === "string" && /[\p{L}\d]{3}/u.test(words.replaceAll(UNSTABLE, ""));
      const made = fixed ? valueAt(fixed, path) : hasRealWords && words;
      return {
        path,
        cause: "random",
        id: idOf(object, path, made, digestKey),
        // A checksum annotation is there to restart pods when something real changes.
        ...((hasRealWords || path.at(-2) === "annotations") && { isRenewed: true }),
      };
    });
    return { ...object, unknown };
  });
}

/** Whether the `pinned` runs give every unstable field a fixed value, so that its id follows every real change. */
export function isPinned(objects: readonly RenderedObject[], pinned: TwoRuns | undefined): boolean {
  const aligned = alignedWith(objects, pinned);
  return objects.every(({ unstable = [] }, index) =>
    unstable.every((path) => {
      const [one, other] = aligned?.map((run) => valueAt(decodedAt(run, index), path)) ?? [];
      return one !== undefined && equal(one, other);
    }),
  );
}

/** The runs, if their objects pair up with `objects` by index. */
function alignedWith(objects: readonly RenderedObject[], runs: TwoRuns | undefined): TwoRuns | undefined {
  const kindsOf = (run: readonly { manifest: Manifest }[]) => run.map(({ manifest }) => manifest.kind);
  return runs?.every((run) => equal(kindsOf(run), kindsOf(objects))) ? runs : undefined;
}

function decodedAt(run: readonly PlacedObject[], index: number): Json | undefined {
  return run[index] && withDecodedData(run[index].manifest);
}

function stablePart(runs: TwoRuns, index: number): Json {
  const [one = null, other] = runs.map((run) => decodedAt(run, index));
  return mark(one, other, [], []);
}

/** The digest covers the object and the field's name, so that equal values in different places get different ids. */
export function idOf({ manifest }: RenderedObject, path: PointerPath, made: unknown, key: DigestKey): string {
  const names = path.filter((step) => !/^\d+$/.test(step));
  return keyedDigest(key, [manifest.kind, manifest.metadata.name, names, made]);
}

export function describeUnstable({ manifest, unstable = [] }: RenderedObject): string[] {
  const paths = unstable.slice(0, 10).map(formatPointerPath);
  return paths.length > 0
    ? [`${describeManifest(manifest)} differs on every render at ${paths.join(", ")}`]
    : [];
}
