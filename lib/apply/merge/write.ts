import { at, equal, type JsonObject } from "../../base/json.ts";
import type { SchemaOrigin } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { normalise } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { checkCustom, checkTypes, type FieldProblem, REPEATED } from "./check.ts";
import { type Changes, compare } from "./compare.ts";
import { difference, isEmpty, withoutSubtrees } from "./field-set.ts";
import {
  type Conflict,
  capUpdates,
  credit,
  type ManagedFieldsEntry,
  readEntries,
  release,
  writeEntries,
} from "./managers.ts";
import {
  blankObject,
  confine,
  type Endpoint,
  ignoredAt,
  NEVER_RECORDED,
  withMetadata,
  withoutEntries,
} from "./storage.ts";
import { adaptToSchema, collapseLists } from "./structure.ts";

export type Write = Endpoint & {
  /** The live object, with its `managedFields`. Absent for a creation. */
  readonly live?: Manifest;
  readonly manager: string;
  /** The time to record, such as `2026-01-31T12:00:00Z`. */
  readonly time?: string;
};

export type WriteOutcome =
  | { readonly kind: "merged"; readonly object: JsonObject }
  | { readonly kind: "conflict"; readonly conflicts: readonly Conflict[] }
  | {
      readonly kind: "invalid";
      readonly input: "config" | "live";
      readonly problems: readonly FieldProblem[];
    };

/** With the schema `none`, every list was taken as atomic, so the outcome is a guess. */
export type MergeResult = WriteOutcome & { readonly schema: SchemaOrigin };

/** The live object as the server would read it under today's schema. */
export type StoredObject = {
  readonly object: JsonObject | undefined;
  readonly entries: readonly ManagedFieldsEntry[];
};

export function invalid(
  problems: readonly FieldProblem[],
  input: "config" | "live" = "config",
): WriteOutcome {
  return { kind: "invalid", input, problems };
}

export function merged(object: JsonObject, entries: readonly ManagedFieldsEntry[]): WriteOutcome {
  const managedFields = writeEntries(entries);
  return {
    kind: "merged",
    object: managedFields.length > 0 ? withMetadata(object, { managedFields }) : object,
  };
}

/** Runs the checks that Apply and Update share, and then `perform`. */
export function performWrite(
  config: Manifest,
  write: Write,
  perform: (stored: StoredObject) => WriteOutcome,
): MergeResult {
  const { live, kind } = write;
  const { entries, problems } = readEntries(live);
  const mismatches = checkTarget(config, write);
  if (mismatches.length > 0) return { ...invalid(mismatches), schema: kind.origin };
  if (problems.length > 0) return { ...invalid(problems, "live"), schema: kind.origin };
  const object =
    live && (kind.origin === "crd" ? normalise(withoutEntries(live), kind) : withoutEntries(live));
  return { ...perform({ object, entries: adaptEntries(entries, write) }), schema: kind.origin };
}

function adaptEntries(entries: readonly ManagedFieldsEntry[], { kind }: Endpoint): ManagedFieldsEntry[] {
  const schema = resolveSchema(kind.schema);
  return entries.map((entry) => ({
    ...entry,
    fields:
      kind.origin === "none" ? collapseLists(entry.fields, schema) : adaptToSchema(entry.fields, schema),
  }));
}

function checkTarget(config: Manifest, { live, kind, subresource }: Write): FieldProblem[] {
  if (subresource && !(live && kind.statusSubresource))
    return [{ path: ["status"], cause: "can be written alone only to a live object with that subresource" }];
  const metadata = ["name", "namespace", "uid", "resourceVersion"].map((field) => ["metadata", field]);
  return [["apiVersion"], ["kind"], ...metadata].flatMap((path) => {
    const ours = at(config, ...path);
    const theirs = at(live, ...path);
    return ours && theirs && ours !== theirs ? [{ path, cause: "differs from the live object's" }] : [];
  });
}

export function changesAt(endpoint: Endpoint, before: JsonObject, after: JsonObject): Changes {
  const { written, removed } = compare(before, after, resolveSchema(endpoint.kind.schema));
  const ignored = ignoredAt(endpoint);
  return { written: withoutSubtrees(written, ignored), removed: withoutSubtrees(removed, ignored) };
}

/** An Update takes the fields that it wrote away from every other manager. */
export function recordUpdate(
  entries: readonly ManagedFieldsEntry[],
  changes: Changes,
  writer: Omit<ManagedFieldsEntry, "operation" | "fields">,
): readonly ManagedFieldsEntry[] {
  const fields = difference(changes.written, NEVER_RECORDED);
  const others = release(entries, changes);
  return capUpdates(isEmpty(fields) ? others : credit(others, { ...writer, operation: "Update", fields }));
}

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
