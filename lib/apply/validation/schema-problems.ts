import { childAt, type FieldPath, isWithin, type PointerPath } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { holdsUnknown, isUnknown } from "../difference/unknown.ts";
import { checkSent, type FieldProblem } from "../merge/check.ts";
import type { WriteMethod } from "../write-options.ts";

/** Where a manifest does not fit its kind's schema. Leaves out what rests on an unknown, and a status that is not written. */
export function schemaProblemsIn(
  manifest: Manifest,
  kind: Kind,
  unknownPaths: readonly PointerPath[],
  method: WriteMethod,
): FieldProblem[] {
  return checkSent(manifest, kind, method).filter(
    ({ path }) =>
      !(path[0] === "status" && kind.statusSubresource) &&
      !unknownPaths.some((above) => isWithin(path, above)) &&
      !restsOnUnknown(manifest, path),
  );
}

function restsOnUnknown(manifest: Manifest, path: FieldPath): boolean {
  let value: Json | undefined = manifest;
  for (const step of path) {
    if (isUnknown(value)) return true;
    value = childAt(value, step);
  }
  return holdsUnknown(value);
}
