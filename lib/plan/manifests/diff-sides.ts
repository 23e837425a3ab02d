import { without } from "../../base/json.ts";
import type { Catalog } from "../../kube/catalog.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Manifest, ManifestInFile } from "../../kube/manifest.ts";
import { isServerView, withoutServerChoices } from "../../kube/normalise/server-view.ts";

export type Manifests = readonly ManifestInFile[];

function mapManifests(side: Manifests, change: (manifest: Manifest) => Manifest): Manifests {
  return side.map((object) => ({ ...object, manifest: change(object.manifest) }));
}

function withNamespace(manifest: Manifest, namespace: string | undefined): Manifest {
  const metadata = without(manifest.metadata, ["namespace"]);
  return { ...manifest, metadata: namespace ? { ...metadata, namespace } : metadata };
}

/** Gives `namespace` to the objects that have none. Drops a cluster-scoped object's namespace, as the server does. */
export function inNamespace(side: Manifests, kindOf: Catalog, namespace?: string): Manifests {
  return mapManifests(side, (manifest) =>
    withNamespace(
      manifest,
      kindOf(manifest).namespaced ? manifest.metadata.namespace || namespace : undefined,
    ),
  );
}

/** Makes manifests comparable with `kubectl get` output, by removing the differences that only the server causes. */
export function comparable(old: Manifests, next: Manifests, kindOf: Catalog): [Manifests, Manifests] {
  const before = withNamespacesOf(next, old);
  const after = withNamespacesOf(old, next);
  return [withoutChoices(before, after, kindOf), withoutChoices(after, before, kindOf)];
}

/**
 * An object without a namespace takes the namespace of the only object with its kind and name on the other side. That
 * does not happen if the other object is already paired.
 */
function withNamespacesOf(other: Manifests, side: Manifests): Manifests {
  const nameOf = (manifest: Manifest) => objectKey(withNamespace(manifest, undefined));
  const namespaces = new Map<string, Set<string | undefined>>();
  for (const { manifest } of other) {
    const name = nameOf(manifest);
    namespaces.set(name, (namespaces.get(name) ?? new Set()).add(manifest.metadata.namespace));
  }
  const taken = new Set(side.map(({ manifest }) => objectKey(manifest)));
  return mapManifests(side, (manifest) => {
    const found = namespaces.get(nameOf(manifest));
    if (manifest.metadata.namespace || found?.size !== 1) return manifest;
    const placed = withNamespace(manifest, [...found][0]);
    return taken.has(objectKey(placed)) ? manifest : placed;
  });
}

function withoutChoices(side: Manifests, other: Manifests, kindOf: Catalog): Manifests {
  const partners = new Map(other.map(({ manifest }) => [objectKey(manifest), manifest]));
  return mapManifests(side, (manifest) => {
    const partner = isServerView(manifest) && partners.get(objectKey(manifest));
    return partner ? withoutServerChoices(manifest, partner, kindOf(manifest)) : manifest;
  });
}
