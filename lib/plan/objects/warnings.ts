import { differences } from "../../apply/difference/difference.ts";
import { holdsUnknown } from "../../apply/difference/unknown.ts";
import type { PredictedUpdate, TypedManifest } from "../../apply/update/predict-update.ts";
import { isSecretAt } from "../../apply/update/written.ts";
import { valueInManifest } from "../../base/field-path.ts";
import { equal, isObject, type JsonObject, stringifyJson } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { toChanges } from "./change.ts";

const MAX_KEPT = 10;
const MAX_VALUE_LENGTH = 80;

export function describeType({ manifest, kind }: TypedManifest, old?: Manifest): string[] {
  const { apiVersion } = manifest;
  return [
    kind.origin === "none" &&
      `no schema for ${manifest.kind} in ${apiVersion}: its defaults, list keys and immutable fields are not known`,
    old &&
      old.apiVersion !== apiVersion &&
      `${old.apiVersion} and ${apiVersion} are compared as written, though the API server converts between them`,
  ].filter((warning) => typeof warning === "string");
}

/**
 * Warnings for fields that survive the update though the new manifest would not create them. `overLive` is the
 * predicted result over the live object, if that is known.
 */
export function describeKept(
  { fresh, after }: PredictedUpdate,
  { manifest, kind }: TypedManifest,
  overLive?: JsonObject,
): string[] {
  // An unknown may be what a default depends on.
  if (equal(fresh, after) || holdsUnknown(fresh)) return [];
  return differences(fresh, after, kind.schema)
    .filter(({ steps, next }) => steps.at(-1) !== "serviceAccount" && next !== undefined)
    .filter(({ steps }) => !overLive || valueInManifest(overLive, steps) !== undefined)
    .flatMap((difference) => toChanges(difference, isSecretAt(manifest, difference.steps)))
    .slice(0, MAX_KEPT)
    .map(({ path, new: value }) => {
      const text = value === undefined ? "" : stringifyJson(value);
      const kept = text && text.length <= MAX_VALUE_LENGTH ? `the value ${text}` : "its value";
      return `${path} is not in the manifest, but keeps ${kept} in the cluster`;
    });
}

/** The server does not store an empty map, so it sees a second apply as a change to an immutable field. */
export function describeEmptyMaps({ manifest, kind }: TypedManifest): string[] {
  const frozen = manifest.immutable === true ? ["data", "binaryData"] : [];
  const fields = kind.schema.ref === "storage.v1.StorageClass" ? ["parameters"] : frozen;
  return fields
    .filter((field) => kind.origin === "built-in" && isObject(manifest[field]) && equal(manifest[field], {}))
    .map(
      (field) => `${field} is an empty map, which a server-side apply can refuse as a change: leave it out`,
    );
}
