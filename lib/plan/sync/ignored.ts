// `ignoreDifferences` does two things to a sync. A change to an ignored field starts none. And with
// `RespectIgnoreDifferences=true`, a sync does not write that field either.

import { isWithin, type PointerPath, pathsBelow, valueAt } from "../../base/field-path.ts";
import { isList, isObject, type Json, own, textAt } from "../../base/json.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { compileIgnoreRules, type IgnoreSource } from "../../desired/objects/ignore.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { findInScalars, TOP } from "../../secrets/places.ts";
import { textsAt } from "../../secrets/texts.ts";

export type IgnoredPaths = (object: Pick<RenderedObject, "manifest" | "selected">) => readonly PointerPath[];

export function compileIgnoredPaths(source: IgnoreSource): IgnoredPaths {
  const ignoredIn = compileIgnoreRules(source);
  return ({ manifest, selected = [] }) => [...ignoredIn(manifest).paths, ...selected];
}

export function isAmong(path: PointerPath, paths: readonly PointerPath[]): boolean {
  return paths.some((ancestor) => isWithin(path, ancestor));
}

/** The object as Argo CD compares it. */
export function withoutIgnored(object: RenderedObject, paths: readonly PointerPath[]): RenderedObject {
  if (paths.length === 0) return object;
  return {
    ...object,
    manifest: withoutPaths(object.manifest, paths) as Manifest,
    unknown: object.unknown?.filter(({ path }) => !isAmong(path, paths)),
  };
}

/** The object as a sync writes it under `RespectIgnoreDifferences=true`: its ignored fields stay as they are in `old`. */
export function withIgnoredKept(
  next: RenderedObject,
  old: RenderedObject,
  ignored: IgnoredPaths,
): RenderedObject {
  const [inNext, inOld] = [ignored(next), ignored(old)];
  if (inNext.length + inOld.length === 0) return next;
  const bare = withoutIgnored(next, inNext);
  const keptKeys = old.stringKeys?.filter((key) => isAmong(["data", key], inOld)) ?? [];
  const manifest = withPathsOf(old.manifest, bare.manifest, inOld) as Manifest;
  return {
    ...next,
    manifest,
    ...((old.sensitive || next.sensitive) && marksIn(manifest, next, old)),
    unknown: [...(bare.unknown ?? []), ...(old.unknown?.filter(({ path }) => isAmong(path, inOld)) ?? [])],
    stringKeys: [...(next.stringKeys?.filter((key) => !isAmong(["data", key], inNext)) ?? []), ...keptKeys],
  };
}

/** Items may have shifted, and values may have come from the old object, so the secrets are found again by their text. */
function marksIn(
  manifest: Manifest,
  ...versions: RenderedObject[]
): Pick<RenderedObject, "sensitive" | "located"> {
  const texts = new Set(versions.flatMap((version) => textsAt(version.manifest, version.sensitive ?? [])));
  return {
    sensitive: findInScalars(manifest, TOP, (scalar, _, path) => (texts.has(`${scalar}`) ? [[...path]] : [])),
    located: versions.flatMap((version) =>
      (version.located ?? []).filter(
        ({ path }) => valueAt(version.manifest, path) === valueAt(manifest, path),
      ),
    ),
  };
}

const endsHere = (paths: readonly PointerPath[]) => paths.some(({ length }) => length === 0);

function withoutPaths(value: Json, paths: readonly PointerPath[]): Json {
  if (paths.length === 0 || typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([step, child]): [string, Json][] => {
    const below = pathsBelow(paths, step);
    return endsHere(below) ? [] : [[step, withoutPaths(child, below)]];
  });
  return isList(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** Copies what `source` has at the paths into `target`. */
function withPathsOf(
  source: Json,
  target: Json | undefined,
  paths: readonly PointerPath[],
): Json | undefined {
  if (paths.length === 0) return target;
  if (isList(source)) return withItemsOf(source, target, paths);
  if (!isObject(source) || (target !== undefined && !isObject(target))) return target;
  const copied = Object.entries(source).flatMap(([step, child]): [string, Json][] => {
    const below = pathsBelow(paths, step);
    const merged = endsHere(below) ? child : withPathsOf(child, own(target, step), below);
    return merged === undefined ? [] : [[step, merged]];
  });
  return target || copied.length > 0 ? { ...target, ...Object.fromEntries(copied) } : undefined;
}

/** An item is found by its name if it has one, since items shift. */
function withItemsOf(source: readonly Json[], target: Json | undefined, paths: readonly PointerPath[]) {
  if (target !== undefined && !isList(target)) return target;
  const items = [...(target ?? [])];
  for (const [index, item] of source.entries()) {
    const below = pathsBelow(paths, `${index}`);
    const name = textAt(item, "name");
    const twin = name === undefined ? index : items.findIndex((other) => textAt(other, "name") === name);
    if (endsHere(below)) items.splice(index, 0, item);
    else if (items[twin] !== undefined) items[twin] = withPathsOf(item, items[twin], below) ?? null;
  }
  return target || items.length > 0 ? items : undefined;
}
