import { watchedPaths } from "../../guard/claims/inputs.ts";
import { clusterId, objectIdIn } from "../../kube/identity.ts";
import { objectKey } from "../../kube/reference.ts";
import type { LiveState, Version } from "../../plan/application.ts";
import type { LookFor } from "../../plan/inputs.ts";
import { type LiveOwnership, ownershipFromReviews } from "../../plan/ownership/live.ts";
import { isSecret } from "../../secrets/secret.ts";
import type { GuardReader } from "../state/guard-store.ts";
import type { WatchedState as Sighting } from "./watched.ts";
import { lookIn } from "./watched.ts";

/** What admission reviews have shown of a version's objects. */
export async function observedState(
  store: GuardReader,
  version: Version | undefined,
): Promise<LiveState | undefined> {
  if (!version) return undefined;
  const cluster = clusterId(version.server);
  const manifests = version.objects.map(({ manifest }) => manifest);
  const facts = await store.readObjects(
    manifests.map((manifest) => {
      const { namespace, name } = manifest.metadata;
      const { apiVersion } = manifest;
      return objectIdIn(cluster, { apiVersion, plural: version.kindOf(manifest).plural, namespace, name });
    }),
  );
  const seen = new Map<string, LiveOwnership>();
  const sightings = new Map<string, Sighting>();
  for (const [index, manifest] of manifests.entries()) {
    const { observed, sighted, claims: [claim] = [] } = facts[index] ?? {};
    if (observed && claim) seen.set(objectKey(manifest), ownershipFromReviews(observed, claim));
    if (sighted) sightings.set(objectKey(manifest), { sighted });
  }
  return {
    restsOn: seen.size + sightings.size > 0 ? "observed" : "git",
    seen,
    lookFor: lookAmong(sightings),
  };
}

function lookAmong(sightings: ReadonlyMap<string, Sighting>): LookFor {
  return (consumer) => {
    const [watched, look] = [watchedPaths([consumer]), lookIn(sightings, consumer)];
    return (reference) =>
      watched.has(objectKey(reference)) && !isSecret(reference)
        ? look(reference)
        : { state: "unreadable", reason: "it may hold a secret, so only a sync reads it" };
  };
}
