import type { RenderedApplication } from "../../desired/fleet/state.ts";
import { watchedPaths } from "../../guard/claims/inputs.ts";
import { clusterId, objectIdIn } from "../../kube/identity.ts";
import { objectKey } from "../../kube/reference.ts";
import type { LiveState } from "../../plan/application.ts";
import type { LookFor } from "../../plan/inputs.ts";
import { type LiveOwnership, ownershipFromReviews } from "../../plan/ownership/live.ts";
import { isSecret } from "../../secrets/secret.ts";
import type { GuardReader } from "../state/guard-store.ts";
import { lookIn, type WatchedState } from "./watched.ts";

/** What admission reviews have shown of a render's objects. */
export async function observedState(
  store: GuardReader,
  render: RenderedApplication | undefined,
): Promise<LiveState | undefined> {
  if (!render) return undefined;
  const cluster = clusterId(render.server);
  const manifests = render.objects.map(({ manifest }) => manifest);
  const facts = await store.readObjects(
    manifests.map((manifest) => {
      const { namespace, name } = manifest.metadata;
      const { apiVersion } = manifest;
      return objectIdIn(cluster, { apiVersion, plural: render.kindOf(manifest).plural, namespace, name });
    }),
  );
  const seen = new Map<string, LiveOwnership>();
  const watchedFields = new Map<string, WatchedState>();
  for (const [index, manifest] of manifests.entries()) {
    const { observed, sighted, claims: [claim] = [] } = facts[index] ?? {};
    if (observed && claim) seen.set(objectKey(manifest), ownershipFromReviews(observed, claim));
    if (sighted) watchedFields.set(objectKey(manifest), { sighted });
  }
  return {
    restsOn: seen.size + watchedFields.size > 0 ? "observed" : "git",
    seen,
    lookFor: lookAmong(watchedFields),
  };
}

function lookAmong(watchedFields: ReadonlyMap<string, WatchedState>): LookFor {
  return (consumer) => {
    const [watched, look] = [watchedPaths([consumer]), lookIn(watchedFields, consumer)];
    return (reference) =>
      watched.has(objectKey(reference)) && !isSecret(reference)
        ? look(reference)
        : { state: "unreadable", reason: "it may hold a secret, so only a sync reads it" };
  };
}
