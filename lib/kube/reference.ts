import { describeObject, type Manifest, splitApiVersion } from "./manifest.ts";

/** Names an object within one cluster. A cluster-scoped object has no namespace. */
export type ObjectReference = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
};

/** A manifest without a name goes by its `generateName`. */
export function referenceTo({ apiVersion, kind, metadata }: Manifest): ObjectReference {
  const { namespace, name = `${metadata.generateName}` } = metadata;
  return bareReference({ apiVersion, kind, namespace, name });
}

/** Drops the other fields of a value that extends a reference. */
export function bareReference({ apiVersion, kind, namespace, name }: ObjectReference): ObjectReference {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

/**
 * The key for maps and sets of objects, such as `apps Deployment shop/web`. It leaves out the API version.
 * A manifest with only a `generateName` never has the key of a named object.
 * Sync records store the keys of references, so their spelling must not change.
 */
export function objectKey(object: ObjectReference | Manifest): string {
  if (!("metadata" in object)) return `${splitApiVersion(object.apiVersion).group} ${describeObject(object)}`;
  return objectKey(referenceTo(object)) + (object.metadata.name === undefined ? " (generated)" : "");
}
