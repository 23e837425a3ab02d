import { Failure } from "../../base/failure.ts";
import { childAt, type FieldPath, formatPath, isWithin, type PointerPath } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { holdsUnknown, isUnknown } from "../difference/unknown.ts";
import { checkSent, type FieldProblem } from "../merge/check.ts";
import type { WriteMethod } from "../write-options.ts";

const MAX_PROBLEMS = 5;

/** These problems are only warnings: a newer server may know the field, and a webhook may fill in a required field. */
const DOUBTFUL = ["is not in the schema", "is required"];

/** Throws if every server would refuse the manifest. Returns warnings if only some servers would. */
export function checkValidity(
  manifest: Manifest,
  kind: Kind,
  unknownPaths: readonly PointerPath[] = [],
  method: WriteMethod = "server-side",
): string[] {
  const found = checkSent(manifest, kind, method);
  const problems = found.filter(
    ({ path }) =>
      !(path[0] === "status" && kind.statusSubresource) &&
      !unknownPaths.some((above) => isWithin(path, above)) &&
      !restsOnUnknown(manifest, path),
  );
  const describe = (some: readonly FieldProblem[]) =>
    some.slice(0, MAX_PROBLEMS).map(({ path, cause }) => `${formatPath(path)} ${cause}`);
  const faults = problems.filter(({ cause }) => !DOUBTFUL.includes(cause));
  if (faults.length > 0)
    throw new Failure("invalid-input", describe(faults).join("; "), { code: "invalid-object" });
  return describe(problems).map((problem) => `${problem}, so the API server may refuse the object`);
}

function restsOnUnknown(manifest: Manifest, path: FieldPath): boolean {
  let value: Json | undefined = manifest;
  for (const step of path) {
    if (isUnknown(value)) return true;
    value = childAt(value, step);
  }
  return holdsUnknown(value);
}
