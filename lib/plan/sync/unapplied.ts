// Objects that Git has, and that no sync writes.

import { hookPhases, isMarkedSkip } from "../../argo/application/hooks.ts";
import { equal, groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../kube/manifest.ts";
import { byKey, type Objects } from "./objects.ts";

export function whyUnapplied({ manifest, excluded }: RenderedObject): string | undefined {
  if (excluded) return "Argo CD's resource.exclusions or resource.inclusions leave out the kind";
  if (!hookPhases(manifest)?.includes("Skip")) return undefined;
  return isMarkedSkip(manifest) ? "hook: Skip" : "Argo CD does not run such a hook, such as Helm's test";
}

/** Takes them out of both sides, with a note on those that change. `exists` tells whether the cluster has an object. */
export function withoutUnapplied(
  { old, next }: Objects,
  exists: (manifest: Manifest) => boolean,
): Objects & { readonly notes: readonly string[] } {
  const unapplied = next.filter(whyUnapplied);
  if (unapplied.length === 0 && !old.some(whyUnapplied)) return { old, next, notes: [] };

  // Argo CD acts as if a hook that it does not run were not in Git, and so prunes what stood there before.
  const leftAlone = byKey(unapplied.filter(({ manifest, excluded }) => excluded || isMarkedSkip(manifest)));
  const isInCluster = (object: RenderedObject) =>
    !whyUnapplied(object) || (!object.excluded && isMarkedSkip(object.manifest) && exists(object.manifest));
  const [olds, nexts] = [byKey(old), byKey(next)];
  const changed = unapplied.filter(
    ({ manifest }) => !equal(manifest, olds.get(objectKey(manifest))?.manifest),
  );
  const leaving = old.filter(
    (object) =>
      !isInCluster(object) && isMarkedSkip(object.manifest) && !nexts.has(objectKey(object.manifest)),
  );
  return {
    old: old.filter((object) => isInCluster(object) && !leftAlone.has(objectKey(object.manifest))),
    next: next.filter((object) => !whyUnapplied(object)),
    notes: [
      ...[...groupBy(changed, whyUnapplied)].map(
        ([why, objects]) => `never applied: ${namesOf(objects)} (${why})`,
      ),
      ...(leaving.length > 0
        ? [`pruned only if a sync applied it before it had hook: Skip: ${namesOf(leaving)}`]
        : []),
    ],
  };
}

function namesOf(objects: readonly RenderedObject[]): string {
  return someOf(objects.map(({ manifest }) => describeManifest(manifest)));
}
