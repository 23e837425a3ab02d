import { type DigestKey, keyedDigest } from "../base/digest.ts";
import { invalidInput } from "../base/failure.ts";
import { isObject, type Json, type JsonObject, mapValues, objectAt, only } from "../base/json.ts";
import { hashedNameOf } from "../kube/hashed-names.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isChecksum } from "./checksums.ts";
import { createMask } from "./mask.ts";
import {
  isMask,
  isSecret,
  isSecretLike,
  MANIFEST_COPY,
  maskData,
  PUBLIC_METADATA,
  secretData,
  strayFields,
  withoutLastApplied,
} from "./secret.ts";

/** Replaces a Secret's values by keyed digests, and passes other objects on. The result is safe to store and to show. */
export function maskSecret(manifest: Manifest, key: DigestKey): Manifest {
  const { apiVersion, kind, metadata } = manifest;
  if (!isSecretLike(manifest)) return manifest;
  if (!isSecret(manifest)) throw invalidInput("a Secret needs apiVersion: v1 and kind: Secret");
  const data = secretData(manifest);
  const digest = (value: Json, place: string) =>
    `hmac:${key.id}:${keyedDigest(key, [metadata.namespace, metadata.name, [place], value])}`;
  const shown = withoutLastApplied(only(metadata, PUBLIC_METADATA));
  const stray = strayFields(manifest, digest);
  const annotations = isObject(shown.annotations) && shown.annotations;
  const revealsValue = annotations && compileRevealing(manifest, key);
  return {
    ...only(manifest, ["type", "immutable"]),
    ...stray.top,
    apiVersion,
    kind,
    metadata: {
      ...shown,
      ...stray.metadata,
      ...(revealsValue && {
        annotations: mapValues(annotations, (text, name) =>
          typeof text === "string" && revealsValue(name, text) ? digest(text, name) : text,
        ),
      }),
    },
    data: maskData(data, metadata, key),
  };
}

/**
 * A Secret's digests cover its name, so those of `db-HASH1` and `db-HASH2` never compare equal. This masks such a Secret
 * once more, under the name `db`, and keeps only the digests, at their paths. Undefined for any other object.
 */
export function maskUnderBaseName(manifest: Manifest, key: DigestKey): JsonObject | undefined {
  const name = isSecret(manifest) && hashedNameOf(manifest)?.base;
  if (!name) return undefined;
  const masked = maskSecret({ ...manifest, metadata: { ...manifest.metadata, name } }, key);
  const annotations = Object.entries(objectAt(masked.metadata, "annotations")).filter(
    ([, text]) => typeof text === "string" && isMask(text),
  );
  return { data: objectAt(masked, "data"), metadata: { annotations: Object.fromEntries(annotations) } };
}

/** Builds a test for whether one of a Secret's own annotations tells something of its values. */
function compileRevealing(secret: Manifest, key: DigestKey): (name: string, text: string) => boolean {
  const mask = createMask(key, [], "render");
  mask.learn([secret]);
  return (name, text) => mask.holds(text, name) || MANIFEST_COPY.test(text) || isChecksum(name, text);
}
