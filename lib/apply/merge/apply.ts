import { at, equal, type JsonObject, objectAt, without } from "../../base/json.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import { normalise, withDefaults } from "../../kube/normalise/stored.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import { checkCustom, checkTypes } from "./check.ts";
import { compare } from "./compare.ts";
import { difference, type FieldSet, isEmpty, NOTHING, union, withoutSubtrees } from "./field-set.ts";
import { lastAppliedIn, lastAppliedText } from "./last-applied.ts";
import { conflictsWith, type ManagedFieldsEntry, release, sameWriter, type Writer } from "./managers.ts";
import { overlay } from "./overlay.ts";
import { prune } from "./prune.ts";
import {
  blankObject,
  confine,
  type Endpoint,
  ignoredAt,
  NEVER_RECORDED,
  withMetadata,
  withoutEntries,
} from "./storage.ts";
import { toFieldSet } from "./structure.ts";
import {
  changesAt,
  invalid,
  type MergeResult,
  merged,
  performWrite,
  recordUpdate,
  type StoredObject,
  type Write,
  type WriteOutcome,
} from "./write.ts";

export type Apply = Write & { readonly force?: boolean };

/** The server waives conflicts for this manager alone, to ease the move from client-side apply. */
const KUBECTL = "kubectl";

/** What the API server makes of a server-side apply. */
export function apply(config: Manifest, request: Apply): MergeResult {
  return performWrite(config, request, (stored) => {
    if (at(config, "metadata", "managedFields"))
      return invalid([{ path: ["metadata", "managedFields"], cause: "cannot be applied" }]);
    const { schema, origin } = request.kind;
    const problems = checkTypes(config, resolveSchema(schema)).filter(
      ({ mergeable }) => !mergeable || origin !== "crd",
    );
    if (problems.length > 0) return invalid(problems);
    const { manager, subresource } = request;
    const writer: Writer = { manager, operation: "Apply", apiVersion: config.apiVersion, subresource };
    return applyChecked(withoutEntries(config), stored, writer, request);
  });
}

function applyChecked(
  config: JsonObject,
  stored: StoredObject,
  writer: Writer,
  request: Apply,
): WriteOutcome {
  const { kind } = request;
  const schema = resolveSchema(kind.schema);
  const live = stored.object ?? blankObject(kind);
  const entries = stored.entries.length > 0 ? stored.entries : untrackedOwner(live, writer, request);
  const previous = entries.find((entry) => sameWriter(entry, writer));
  const others = entries.filter((entry) => entry !== previous);

  const { result, applied } = mergeConfig(
    live,
    config,
    { previous: previous?.fields ?? NOTHING, others },
    request,
  );

  const changes = changesAt(request, live, result);
  const isKubectl = writer.manager === KUBECTL;
  const waived = isKubectl ? unchangedSinceLastApplied(live, schema) : NOTHING;
  const conflicts = request.force ? [] : conflictsWith(others, difference(changes.written, waived));
  if (conflicts.length > 0) return { kind: "conflict", conflicts };

  const isCustom = kind.origin === "crd";
  const defaulted = isCustom ? objectAt(withDefaults(result, schema)) : result;
  const object = confine(
    isKubectl ? refreshLastApplied(defaulted, config) : defaulted,
    stored.object,
    request,
  );
  // `/status` treats an absent status as null, so a null status is unchanged and passes.
  const old = request.subresource ? { status: null, ...stored.object } : stored.object;
  const problems = isCustom ? checkCustom(object, old, schema) : [];
  if (problems.length > 0) return invalid(problems);

  const time = equal(live, result) ? previous?.time : request.time;
  const entry = { ...writer, time, fields: difference(applied, NEVER_RECORDED) };
  return merged(normalise(object, kind), [...release(others, changes), entry]);
}

/**
 * The heart of an apply, before any check or default: `config` over `live`, without the fields that the applier had
 * (`previous`), has given up, and shares with none of the `others`. `applied` is what the applier owns now.
 */
export function mergeConfig(
  live: JsonObject,
  config: JsonObject,
  { previous, others }: { readonly previous: FieldSet; readonly others: readonly ManagedFieldsEntry[] },
  endpoint: Endpoint,
): { result: JsonObject; applied: FieldSet } {
  const schema = resolveSchema(endpoint.kind.schema);
  const applied = withoutSubtrees(toFieldSet(config, schema), ignoredAt(endpoint));
  const overlaid = overlay(live, config, schema);
  // Pruning is costly, and most applies give up no field.
  if (isEmpty(difference(previous, applied))) return { result: objectAt(overlaid), applied };
  const current = others.map(({ fields }) => fields).reduce(union, applied);
  return { result: objectAt(prune(overlaid, { previous, current }, schema)), applied };
}

/**
 * As on the server, an object without `managedFields` is owned by `before-first-apply`. Its fields then conflict, and
 * are not pruned.
 */
function untrackedOwner(
  live: JsonObject,
  { apiVersion, subresource }: Writer,
  request: Apply,
): readonly ManagedFieldsEntry[] {
  const changes = changesAt(request, blankObject(request.kind), live);
  return recordUpdate([], changes, {
    manager: "before-first-apply",
    apiVersion,
    subresource,
    time: request.time,
  });
}

/** The fields that still have the values of the last client-side apply. */
function unchangedSinceLastApplied(live: JsonObject, schema: Schema): FieldSet {
  const applied = lastAppliedIn(live);
  if (!applied || applied.apiVersion !== live.apiVersion || checkTypes(applied, schema).length > 0)
    return NOTHING;
  const { written, removed } = compare(applied, live, schema);
  return difference(toFieldSet(applied, schema), union(written, removed));
}

function refreshLastApplied(object: JsonObject, config: JsonObject): JsonObject {
  if (!annotation(object, LAST_APPLIED)) return object;
  const annotationsOf = (source: JsonObject) => objectAt(source, "metadata", "annotations");
  const recorded = annotation(config, LAST_APPLIED)
    ? withMetadata(config, { annotations: without(annotationsOf(config), [LAST_APPLIED]) })
    : config;
  return withMetadata(object, {
    annotations: { ...annotationsOf(object), [LAST_APPLIED]: lastAppliedText(recorded) },
  });
}
