import { namespaceContentsId } from "../../kube/identity.ts";
import { describeManifest } from "../../kube/manifest.ts";
import type { OwnedObject, PlacedClaim } from "./own.ts";

/**
 * A claim on the contents of each namespace that holds one of `owned`, since deleting a namespace deletes its objects.
 * The claim names only the first object there, so that it seldom needs rewriting.
 */
export function namespaceClaims(owned: readonly OwnedObject[], cluster: string): PlacedClaim[] {
  const claims = new Map<string, PlacedClaim>();
  for (const { manifest, claim } of owned) {
    const { namespace } = manifest.metadata;
    if (!namespace || claims.has(namespace)) continue;
    const { application, repository, file, commit, values } = claim;
    claims.set(namespace, {
      id: namespaceContentsId(cluster, namespace, application),
      claim: {
        application,
        repository,
        file,
        commit,
        values,
        apiVersion: "v1",
        kind: "Namespace",
        schema: "built-in",
        holds: describeManifest(manifest),
        declared: { fields: {} },
      },
    });
  }
  return [...claims.values()];
}
