import { at, equal } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { normalise } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { checkCustom, checkTypes, REPEATED } from "./check.ts";
import { type ManagedFieldsEntry, readEntries } from "./managers.ts";
import { blankObject, confine, withoutEntries } from "./storage.ts";
import {
  adaptEntries,
  changesAt,
  invalid,
  type MergeResult,
  merged,
  performWrite,
  recordUpdate,
  type StoredObject,
  type Write,
} from "./write.ts";

/** What the API server makes of a create or a replace with the whole of `config`. It never conflicts. */
export function update(config: Manifest, request: Write): MergeResult {
  return performWrite(config, request, (stored) => {
    const { kind, manager, subresource, time } = request;
    const schema = resolveSchema(kind.schema);
    const written = normalise(withoutEntries(config), kind);
    const object = confine(written, stored.object, request);

    const problems =
      kind.origin === "crd"
        ? checkCustom(object, stored.object, schema)
        : checkTypes(object, schema).filter(({ cause }) => cause !== REPEATED);
    if (problems.length > 0) return invalid(problems);

    const entries = startingEntries(config, stored, request);
    const isUntracked = stored.object !== undefined && entries.length === 0;
    // If the server cannot compare an object, it stores the object and drops all its `managedFields`. That happens even
    // if the fault is in an ignored part.
    if (
      isUntracked ||
      checkTypes(written, schema).some(({ cause, mergeable }) => !mergeable && cause !== REPEATED)
    )
      return merged(normalise(object, kind), []);
    const changes = changesAt(request, stored.object ?? blankObject(kind), written);
    const writer = { manager, apiVersion: config.apiVersion, subresource, time };
    return merged(normalise(object, kind), recordUpdate(entries, changes, writer));
  });
}

/** An Update of the main resource may replace the entries, or clear them with `[{}]`. */
function startingEntries(
  config: Manifest,
  stored: StoredObject,
  request: Write,
): readonly ManagedFieldsEntry[] {
  if (request.subresource) return stored.entries;
  if (equal(at(config, "metadata", "managedFields"), [{}])) return [];
  const { entries, problems } = readEntries(config);
  return entries.length > 0 && problems.length === 0 ? adaptEntries(entries, request) : stored.entries;
}
