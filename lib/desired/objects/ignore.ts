import type { Application, IgnoreRule } from "../../argo/application/application.ts";
import { within, withinAsync } from "../../base/failure.ts";
import { type PointerPath, parsePointer, pathsBelow } from "../../base/field-path.ts";
import { compileGlob } from "../../base/glob.ts";
import type { Jq } from "../../base/jq.ts";
import { isList, isObject, type Json, mapValues } from "../../base/json.ts";
import { type Manifest, splitApiVersion } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";
import type { RenderedObject } from "./combine.ts";

/** What an application's `ignoreDifferences` says about one object. */
type Ignored = {
  readonly paths: readonly PointerPath[];
  readonly expressions: readonly string[];
  readonly managers: readonly string[];
};

/** An application's own rules, and those of `argocd-cm`. */
export type IgnoreSource = {
  readonly spec: Application["spec"];
  readonly sharedIgnores?: readonly IgnoreRule[];
};

export function compileIgnoreRules({
  spec,
  sharedIgnores = [],
}: IgnoreSource): (manifest: Manifest) => Ignored {
  const rules = [...(spec.ignoreDifferences ?? []), ...sharedIgnores].map((rule, index) =>
    within(`spec.ignoreDifferences[${index}]`, () => ({
      ...rule,
      isGroup: compileGlob(rule.group ?? ""),
      isKind: compileGlob(rule.kind ?? ""),
    })),
  );
  return (manifest) => {
    const { apiVersion, kind, metadata } = manifest;
    const matching = rules
      .filter((rule) => rule.isGroup(splitApiVersion(apiVersion).group) && rule.isKind(kind))
      .filter((rule) => !rule.name || rule.name === metadata.name)
      .filter((rule) => !rule.namespace || rule.namespace === metadata.namespace);
    const pointers = matching.flatMap((rule) => rule.jsonPointers ?? []).map(parsePointer);
    // A controller fills these in, whatever Git says.
    const isAggregated = kind === "ClusterRole" && !!manifest.aggregationRule;
    return {
      paths: [
        ...pointers.flatMap((steps) => (steps ? [asDeclared(steps, manifest)] : [])),
        ...(isAggregated ? [["rules"]] : []),
      ],
      expressions: matching.flatMap((rule) => rule.jqPathExpressions ?? []),
      managers: matching.flatMap((rule) => rule.managedFieldsManagers ?? []),
    };
  };
}

/** A Secret's `stringData` is declared as the `data` that it becomes. */
function asDeclared(path: PointerPath, manifest: Manifest): PointerPath {
  return isSecret(manifest) && path[0] === "stringData" ? ["data", ...path.slice(1)] : path;
}

/**
 * Takes the selected list items out of a manifest, as Argo CD does on both sides: an index alone would excuse whatever
 * comes to stand there. `paths`, with the other selected ones, are given back as they then are.
 */
export function withoutSelectedItems(
  manifest: Manifest,
  selected: readonly PointerPath[],
  paths: readonly PointerPath[],
) {
  if (selected.length === 0) return { manifest, paths };
  const kept: PointerPath[] = [];
  function strip(
    value: Json,
    marks: readonly PointerPath[],
    ignored: readonly PointerPath[],
    path: PointerPath,
  ): Json {
    if (marks.length + ignored.length === 0) return value;
    if ([...marks, ...ignored].some(({ length }) => length === 0)) kept.push(path);
    const child = (part: Json, step: string, now = step) =>
      strip(part, pathsBelow(marks, step), pathsBelow(ignored, step), [...path, now]);
    if (isObject(value)) return mapValues(value, child);
    if (!isList(value)) return value;
    const staying = [...value.entries()].filter(([index]) =>
      pathsBelow(marks, `${index}`).every(({ length }) => length > 0),
    );
    return staying.map(([index, item], now) => child(item, `${index}`, `${now}`));
  }
  const stripped = strip(manifest, selected, paths, []) as Manifest;
  // A pointer may name what only the live object has, inside an atomic value.
  return {
    manifest: stripped,
    paths: [...kept, ...paths.filter((path) => !path.some((step) => /^\d+$/.test(step)))],
  };
}

/** Notes on each object what its jq expressions select, so that those fields are never declared. */
export async function withSelectedPaths(
  objects: readonly RenderedObject[],
  source: IgnoreSource,
  jq: Jq,
): Promise<RenderedObject[]> {
  const ignoredIn = compileIgnoreRules(source);
  const noted: RenderedObject[] = [];
  for (const object of objects) {
    const { manifest } = object;
    const { expressions } = ignoredIn(manifest);
    const subject = isSecret(manifest) ? { ...manifest, stringData: manifest.data ?? {} } : manifest;
    const [selected = []] =
      expressions.length > 0
        ? await withinAsync(
            source.sharedIgnores?.length ? "spec.ignoreDifferences or argocd-cm" : "spec.ignoreDifferences",
            jq.selectPaths(expressions, [subject]),
          )
        : [];
    noted.push(
      selected.length > 0
        ? { ...object, selected: selected.map((path) => asDeclared(path, manifest)) }
        : object,
    );
  }
  return noted;
}
