// What a change to a CRD does to one object of its kind.

import { newProblemsIn } from "../../../apply/validation/new-problems.ts";
import { checkValidity, describeProblem } from "../../../apply/validation/validity.ts";
import { remember } from "../../../base/concurrency.ts";
import { attempt, Failure } from "../../../base/failure.ts";
import { formatPath, type IndexPath, isWithin } from "../../../base/field-path.ts";
import { at, isList, isObject, type Json, listAt, withoutNulls } from "../../../base/json.ts";
import { type Kind, kindInCrd } from "../../../kube/catalog.ts";
import { type Manifest, splitApiVersion } from "../../../kube/manifest.ts";
import { asStored } from "../../../kube/normalise/stored.ts";
import { isServed, schemaIn, versionsByName } from "../../objects/crds/summarise.ts";
import type { ClusterObject } from "../cluster/cluster-change.ts";
import { failedRules } from "./rules.ts";

/** `earlier` is the object's manifest before the change, if it has one. Each harm is a clause, and quotes no value. */
type FindHarm = (object: ClusterObject, earlier: Manifest | undefined) => Promise<string[]>;

export function compileHarm(old: Manifest, next: Manifest): FindHarm {
  const [olds, nexts] = [versionsByName(old), versionsByName(next)];
  const kinds = new Map<string, readonly [Kind, Kind]>();

  return async ({ manifest, unknownPaths = [] }, earlier) => {
    const { version } = splitApiVersion(manifest.apiVersion);
    const [oldEntry, newEntry] = [olds.get(version), nexts.get(version)];
    if (!isServed(oldEntry)) return [];
    if (!isServed(newEntry)) return [`its version ${version} is no longer served`];
    const [before, after] = remember(
      kinds,
      version,
      () => [kindInCrd(old, version), kindInCrd(next, version)] as const,
    );

    // The plan of its application fails with the same cause.
    const verdict = attempt(() =>
      checkValidity(manifest, after, unknownPaths, "client-side", { old: earlier }),
    );
    if (verdict instanceof Failure) return [];
    const stored = asStored(manifest, after);
    const rules = await failedRules(stored, schemaIn(oldEntry), schemaIn(newEntry), unknownPaths);
    // The plan validates a new object by itself, apart from the rules.
    if (earlier?.apiVersion !== manifest.apiVersion) return rules;

    const lost = lostPaths(withoutNulls(manifest), asStored(manifest, before), stored, []);
    const problems = newProblemsIn(manifest, before, after, unknownPaths).filter(
      ({ path }) => !lost.some((above) => isWithin(path, above)),
    );
    return [
      ...lost.map((path) => `${formatPath(path)} is dropped`),
      ...problems.map(describeProblem),
      ...rules,
    ];
  };
}

/** The topmost written fields that the server stored before, and now prunes. */
function lostPaths(
  written: Json,
  before: Json | undefined,
  after: Json | undefined,
  path: IndexPath,
): IndexPath[] {
  if (before === undefined) return [];
  if (after === undefined) return [path];
  if (isList(written))
    return written.flatMap((item, i) => lostPaths(item, listAt(before)[i], listAt(after)[i], [...path, i]));
  if (!isObject(written)) return [];
  return Object.entries(written).flatMap(([name, field]) =>
    lostPaths(field, at(before, name), at(after, name), [...path, name]),
  );
}
