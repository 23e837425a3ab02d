import { syncOption } from "../../argo/application/sync-options.ts";
import { Failure } from "../../base/failure.ts";
import { stagesOf } from "../../dataflow/sync-order.ts";
import { showsOurApply } from "../../sync/prune.ts";
import { takeoverOf } from "../../sync/takeover.ts";
import { otherTracker, trackingPaths } from "../../sync/tracking.ts";
import { earlierOwner } from "./assess.ts";
import { type Pass, resultFor } from "./context.ts";
import { isNonHook, type NonHook } from "./desired.ts";

/** Whether the application may write anything. One object that is forbidden, or shared under `FailOnSharedResource`, stops all. */
export async function isPermitted(pass: Pass): Promise<boolean> {
  const { application, desired, limits, results } = pass;
  const refusesShared = syncOption("FailOnSharedResource", {}, application) === "true";
  const objects = stagesOf(desired.objects).flatMap(({ phase, objects }) =>
    phase.includes("Sync") ? objects : [],
  );
  const causes = await Promise.all(
    objects.map(
      async (object) =>
        limits.whyNoWrite(object.at) ??
        (refusesShared && isNonHook(object) ? whyShared(object, pass) : undefined),
    ),
  );
  for (const [index, { key, at }] of objects.entries()) {
    const cause = causes[index];
    if (cause) results.set(key, resultFor(at, "fail", cause));
  }
  return !causes.some(Boolean);
}

async function whyShared({ at, owned, manifest }: NonHook, pass: Pass): Promise<string | undefined> {
  const { application, installation } = pass;
  const live = await pass.cluster.read(at);
  if (!live || live instanceof Failure) return undefined;
  const owner = await earlierOwner(owned, pass);
  if (owner) return `it is part of application ${owner} too, and FailOnSharedResource is set`;
  const tracker = otherTracker(live, application, installation);
  if (!tracker) return undefined;
  // A takeover leaves Argo CD's mark as it is, so on an object that Argo CD has not written since, the mark is out of date.
  const kept = trackingPaths(installation);
  if (showsOurApply(live) && !takeoverOf(live, manifest, { application, kept })) return undefined;
  return `Argo CD tracks it as part of application ${tracker}, and FailOnSharedResource is set`;
}
