import { formatPath, type PointerPath } from "../../base/field-path.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { unknown } from "../difference/unknown.ts";
import { replaceAt } from "../difference/unknown-fields.ts";
import type { FieldProblem } from "../merge/check.ts";
import { faultsIn } from "./rules/faults.ts";
import { schemaProblemsIn } from "./schema-problems.ts";

/** What is wrong with a custom resource under the schema of `after`, and was not under that of `before`. */
export function newProblemsIn(
  manifest: Manifest,
  before: Kind,
  after: Kind,
  unknownPaths: readonly PointerPath[] = [],
): FieldProblem[] {
  if (!before.schemaId || !after.schemaId || before.schemaId === after.schemaId) return [];
  const known = unknownPaths.reduce(
    (rest, path) => replaceAt(rest, path, unknown("it is filled in")),
    manifest,
  );
  const problemsUnder = (kind: Kind) => [
    ...schemaProblemsIn(manifest, kind, unknownPaths, "client-side"),
    ...faultsIn(known, kind),
  ];
  // A value that was outside one enum and is outside another has no new problem.
  const faulty = new Set(problemsUnder(before).map(({ path }) => formatPath(path)));
  return problemsUnder(after).filter(({ path }) => !faulty.has(formatPath(path)));
}
