// The objects that left Git earlier and still run. Argo CD knows them by its marks, and so does this.

import { isHook } from "../../argo/application/hooks.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { exclusionsAt } from "../../argo/rules/exclusions.ts";
import { instanceNameOf, trackerOf } from "../../argo/rules/tracked.ts";
import { attempt, Failure } from "../../base/failure.ts";
import { listAt, only } from "../../base/json.ts";
import type { RenderedApplication } from "../../desired/fleet/state.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { groupKind, type ObjectType } from "../../kube/catalog.ts";
import { objectKey } from "../../kube/identity.ts";
import { type Manifest, toManifests } from "../../kube/manifest.ts";
import { type SharedReads, unlessRefused } from "./cluster.ts";
import type { LiveState } from "./state.ts";

/** Lists every kind in the namespaces that the application uses, and every cluster-scoped kind. `inGit` are by `objectKey`. */
export async function findLeftovers(
  { application, objects }: RenderedApplication,
  inGit: ReadonlyMap<string, unknown>,
  installation: Installation,
  cluster: SharedReads,
): Promise<LiveState["leftovers"]> {
  const instance = instanceNameOf(application, installation);
  const isExcluded = exclusionsAt(application.spec.destination, installation);
  const used = [
    application.spec.destination?.namespace,
    ...objects.map(({ manifest }) => manifest.metadata.namespace),
  ];
  const namespaces = [...new Set(used.flatMap((namespace) => namespace || []))];
  const isLeftover = (live: Manifest) =>
    trackerOf(live, installation) === instance &&
    listAt(live, "metadata", "ownerReferences").length === 0 &&
    !isHook(live) &&
    !inGit.has(objectKey(live));

  const found: RenderedObject[] = [];
  async function search(type: ObjectType): Promise<void> {
    const served = (await cluster.served(type.apiVersion)).get(type.kind);
    if (!served) return;
    for (const namespace of served.namespaced ? namespaces : [undefined]) {
      for (const item of await cluster.list({
        apiVersion: type.apiVersion,
        plural: served.plural,
        namespace,
      })) {
        // Only what decides its fate is kept, and so no Secret's data. The items of a list do not say their type.
        const manifests = attempt(() => toManifests({ ...only(item, ["metadata", "spec"]), ...type }));
        if (!(manifests instanceof Failure))
          found.push(...manifests.filter(isLeftover).map((manifest) => ({ manifest, source: 0, file: "" })));
      }
    }
  }
  const types = listableTypes((await cluster.capabilities()).apiVersions).filter((type) => !isExcluded(type));
  const searched = await Promise.all(types.map((type) => unlessRefused(search(type))));
  const unlisted = types.filter((_, index) => searched[index] === null).map(({ kind }) => kind);
  return { objects: found, unlisted };
}

/** One version of each kind, from names such as `apps/v1/Deployment`. */
function listableTypes(apis: readonly string[]): ObjectType[] {
  const types = apis.flatMap((api) => {
    const [, apiVersion, kind] = /^(.+)\/([A-Z][^/]*)$/.exec(api) ?? [];
    return apiVersion && kind ? { apiVersion, kind } : [];
  });
  return [...new Map(types.map((type) => [groupKind(type), type])).values()];
}
