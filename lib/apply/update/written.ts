import type { FieldPath, PointerPath } from "../../base/field-path.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  objectAt,
  only,
  stringifyJson,
  without,
} from "../../base/json.ts";
import type { Manifest, ManifestInFile } from "../../kube/manifest.ts";
import type { Located } from "../../secrets/located.ts";
import {
  isDataKey,
  isSecret,
  isSecretLike,
  PUBLIC_METADATA,
  SECRET_FIELDS,
  strayFields,
  withoutLastApplied,
} from "../../secrets/secret.ts";
import { overflowsAnnotations } from "../client-side/apply.ts";
import type { PartlyUnknown } from "../difference/unknown-fields.ts";
import type { WriteMethod } from "../write-options.ts";

export type DiffedObject = PartlyUnknown &
  Pick<ManifestInFile, "unapplied"> & {
    readonly file?: string;
    /** The paths whose values derive from one of the render's Secrets, which a plan does not show. */
    readonly sensitive?: readonly PointerPath[];
    /** Where the secrets stand in those of the sensitive values that are files. */
    readonly located?: readonly Located[];
    /** A Secret's keys that came as `stringData`, which the API server never prunes. */
    readonly stringKeys?: readonly string[];
    /** A Secret's keys that are null. Their masks are those of an empty text. */
    readonly nullKeys?: readonly string[];
    /** The Secret is too large for a client-side apply. */
    readonly isOversized?: true;
  };

/** What a write of a Secret depends on, and its masks do not show. */
export function factsBehindMasks(
  manifest: Manifest,
): Pick<DiffedObject, "stringKeys" | "nullKeys" | "isOversized"> {
  if (!isSecret(manifest)) return {};
  const values = { ...objectAt(manifest, "data"), ...objectAt(manifest, "stringData") };
  const nullKeys = Object.keys(values).filter((key) => values[key] === null);
  return {
    ...(isObject(manifest.stringData) && { stringKeys: Object.keys(manifest.stringData) }),
    ...(nullKeys.length > 0 && { nullKeys }),
    ...(overflowsAnnotations(manifest) && { isOversized: true }),
  };
}

/** Puts a Secret's nulls back for a client-side apply, which stores no empty text for them. */
export function asSentBy(method: WriteMethod, written: Manifest, { nullKeys }: DiffedObject): Manifest {
  if (method !== "client-side" || !nullKeys) return written;
  const withNulls = (map: Json) =>
    isObject(map) ? mapValues(map, (value, key) => (nullKeys.includes(key) ? null : value)) : map;
  return { ...written, ...mapValues(only(written, ["data", "stringData"]), withNulls) };
}

const BASE64 = /^[A-Za-z0-9+/=\r\n]*$/;
const PUBLIC_FIELDS = ["apiVersion", "kind", "metadata", "type", "immutable"];

export function isSecretAt(manifest: Manifest, [field, part]: FieldPath): boolean {
  if (!isSecretLike(manifest) || field === undefined) return false;
  if (field === "metadata") return part !== undefined && !PUBLIC_METADATA.includes(`${part}`);
  return !PUBLIC_FIELDS.includes(`${field}`);
}

/** The manifest as it would be applied, without kubectl's copy of itself. */
export function asWritten({ manifest, stringKeys = [] }: DiffedObject): Manifest {
  const metadata = withoutLastApplied(manifest.metadata);
  if (!isSecretLike(manifest)) return { ...manifest, metadata };
  // Stray fields become text, so that a diff does not list their keys. `isSecretAt` hides the text.
  const stray = strayFields(manifest, stringifyJson);
  const known = mapValues(only(manifest, SECRET_FIELDS), withoutMalformedKeys);
  const { apiVersion, kind } = manifest;
  return {
    ...unfolded(known, stringKeys),
    ...stray.top,
    apiVersion,
    kind,
    metadata: { ...only(metadata, PUBLIC_METADATA), ...stray.metadata },
  };
}

function withoutMalformedKeys(map: Json): Json {
  if (!isObject(map)) return map;
  return Object.fromEntries(
    Object.entries(map).map(([key, value]) => [isDataKey(key) ? key : "(malformed key)", value]),
  );
}

/**
 * Undoes the masking's fold of `stringData` into `data`, because the server prunes the two differently. The masks stand
 * in for the plain text.
 */
function unfolded(secret: JsonObject, stringKeys: readonly string[]): JsonObject {
  if (!isObject(secret.data) || secret.stringData !== undefined) return secret;
  const entries = Object.entries(secret.data);
  const plain = new Set(stringKeys);
  const text = entries.filter(([key]) => plain.has(key));
  const encoded = entries.flatMap(([key, value]) => {
    const isMask = typeof value === "string" && !BASE64.test(value);
    return plain.has(key) ? [] : [[key, isMask ? Buffer.from(value).toString("base64") : value]];
  });
  return {
    ...without(secret, ["data"]),
    ...(encoded.length > 0 && { data: Object.fromEntries(encoded) }),
    ...(text.length > 0 && { stringData: Object.fromEntries(text) }),
  };
}
