import { equal, type JsonObject, objectAt } from "../../base/json.ts";
import type { RefusedField } from "../immutability/refusals.ts";
import { faultsIn } from "../validation/rules/faults.ts";
import type { TypedManifest } from "../write-options.ts";

type Objects = { readonly before: JsonObject; readonly after: JsonObject; readonly fresh: JsonObject };

/**
 * The faults that only an update's result has, as when a patch removes a Service's last port. If the rules find fault
 * with the object that the server has already, they are no guide to what that server refuses.
 */
export function faultsOfResult(
  { before, after, fresh }: Objects,
  { manifest, kind }: TypedManifest,
): RefusedField[] {
  if (equal(after, fresh)) return [];
  const faultsOf = (object: JsonObject) =>
    faultsIn(
      {
        ...object,
        apiVersion: manifest.apiVersion,
        kind: manifest.kind,
        metadata: objectAt(object, "metadata"),
      },
      kind,
      before,
    ).filter(({ type }) => type !== "doubtful");
  const faults = faultsOf(after);
  if (faults.length === 0 || faultsOf(before).length > 0) return [];
  // The check of the manifest has judged the faults that it has itself.
  const known = new Set(faultsOf(fresh).map(({ cause }) => cause));
  return faults
    .filter(({ cause }) => !known.has(cause))
    .map(({ path, cause }) => ({
      steps: path,
      action: "replace",
      reason: `after the update it ${cause}`,
      isOfResult: true,
    }));
}
