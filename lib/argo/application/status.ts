import {
  isObject,
  type JsonObject,
  listAt,
  mapValues,
  objectAt,
  only,
  textAt,
  without,
} from "../../base/json.ts";
import { withDeletions } from "../../base/merge-patch.ts";
import { type ObjectReference, objectKey } from "../../kube/identity.ts";
import { type Manifest, splitApiVersion } from "../../kube/manifest.ts";
import { type Application, isMultiSource, sourceShape } from "./application.ts";
import { isHook, syncWave } from "./hooks.ts";
import type { Tool } from "./source-type.ts";

export type Condition = {
  readonly type:
    | "ComparisonError"
    | "InvalidSpecError"
    | "SyncError"
    | "RollingSyncWarning"
    | "SyncHeldWarning"
    | "RepeatedResourceWarning"
    | "SharedResourceWarning"
    | "SchemaChangeWarning";
  readonly message: string;
  readonly lastTransitionTime?: string;
};

/** An entry of `status.resources`. As in Argo CD, empty fields are left out. */
export type ResourceStatus = {
  readonly group?: string;
  readonly version: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly hook?: true;
  readonly syncWave?: number;
};

export type Compared = {
  readonly spec: Application["spec"];
  readonly revisions: readonly string[];
  /** Null for a source that only lends its files to others. */
  readonly tools: readonly (Tool | null)[];
  readonly resources: readonly ResourceStatus[];
  /** What the manifests rest on that is not certain. */
  readonly notes?: readonly string[];
};

export function resourceStatus(manifest: Manifest): ResourceStatus {
  const { group, version } = splitApiVersion(manifest.apiVersion);
  const { namespace, name } = manifest.metadata;
  const wave = syncWave(manifest);
  return {
    ...(group && { group }),
    version,
    kind: manifest.kind,
    ...(namespace && { namespace }),
    ...(name && { name }),
    ...(isHook(manifest) && { hook: true }),
    ...(wave !== 0 && { syncWave: wave }),
  };
}

/**
 * An Application's `status` in Argo CD's shape. Reviews can show that objects have `drifted`, but never that all
 * are in sync, so `sync.status` is `OutOfSync` or `Unknown`.
 */
export function applicationStatus(
  compared: Compared | undefined,
  conditions: readonly Condition[],
  drifted: readonly { apiVersion: string; kind: string; namespace?: string; name?: string }[] = [],
): JsonObject {
  if (!compared) return { sync: { status: "Unknown" }, conditions };
  const { spec, revisions, tools, resources, notes } = compared;
  const multiSource = isMultiSource(spec);
  const compares = [multiSource ? "sources" : "source", "destination", "ignoreDifferences"];
  const comparedTo = Object.fromEntries(Object.entries(spec).filter(([key]) => compares.includes(key)));
  const outOfSync = new Set(drifted.map((object) => objectKey({ name: "", ...object })));
  const types = tools.map((tool) => tool ?? "");
  return {
    sync: {
      status: drifted.length > 0 ? "OutOfSync" : "Unknown",
      ...(multiSource ? { revisions } : { revision: revisions[0] ?? "" }),
      comparedTo,
    },
    ...(multiSource ? { sourceTypes: types } : { sourceType: types[0] ?? "" }),
    resources:
      outOfSync.size === 0
        ? resources
        : resources.map((resource) =>
            outOfSync.has(objectKey(referenceOfStatus(resource)))
              ? { ...resource, status: "OutOfSync" }
              : resource,
          ),
    conditions,
    ...(notes && { notes }),
  };
}

export function referenceOfStatus({
  group,
  version,
  kind,
  namespace,
  name = "",
}: ResourceStatus): ObjectReference {
  return { apiVersion: group ? `${group}/${version}` : version, kind, namespace, name };
}

const nulls = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, null]));

/** The fields that a status may have at one time and lack at another. */
const OPTIONAL_FIELDS = {
  ...nulls("sourceType", "sourceTypes", "notes"),
  dependency: nulls("stale"),
  sync: {
    ...nulls("revision", "revisions"),
    comparedTo: {
      ...nulls("sources", "ignoreDifferences"),
      source: nulls(...Object.keys(sourceShape.shape), "name"),
      destination: nulls("server", "name", "namespace"),
    },
  },
};

/** A JSON merge patch for an Application whose present status is not known. It clears what an earlier one may have set. */
export function wholeStatusPatch(status: JsonObject): JsonObject {
  return withDeletions(status, deletionsWithin(status, OPTIONAL_FIELDS));
}

/**
 * The part of a status patch that may be sent to an Application. Until driftgate has synced the application, Argo CD
 * keeps its status. So the patch leaves out what Argo CD has from the cluster, such as `sync.status` and `resources`.
 */
export function sendablePatch(patch: JsonObject): JsonObject {
  const cleared = withDeletions(patch, isObject(patch.dependency) ? { dependency: { stale: null } } : {});
  if (patch.operationState) return cleared;
  // Argo CD compares with the revision in the status between its fetches, and syncs to it. A failing application's
  // revision is an old one.
  const isFailing = listAt(patch, "conditions").some((each) => textAt(each, "type")?.endsWith("Error"));
  const sync = isFailing ? {} : only(objectAt(patch, "sync"), ["revision", "revisions"]);
  return {
    ...(Object.keys(sync).length > 0 && { sync }),
    ...(patch.conditions !== undefined && { conditions: patch.conditions ?? [] }),
    ...only(cleared, ["dependency", "notes"]),
  };
}

/** A merge patch replaces a list whole, so an empty list of conditions would clear those of Argo CD. */
export function withoutEmptyConditions(status: JsonObject): JsonObject {
  return listAt(status, "conditions").length > 0 ? status : without(status, ["conditions"]);
}

/** Where `values` lacks a map altogether, that is deleted whole. */
function deletionsWithin(values: JsonObject, optional: JsonObject): JsonObject {
  return mapValues(optional, (inner, key) => {
    const value = values[key];
    return isObject(inner) && isObject(value) ? deletionsWithin(value, inner) : null;
  });
}
