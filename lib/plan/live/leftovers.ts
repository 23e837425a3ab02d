// The objects that left Git earlier and still run. Argo CD knows them by its marks, and so does this.

import { isHook } from "../../argo/application/hooks.ts";
import type { Collection } from "../../argo/appset/generators/remote-inputs.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { exclusionsAt } from "../../argo/rules/exclusions.ts";
import { instanceNameOf, trackerOf } from "../../argo/rules/tracked.ts";
import { attempt, Failure } from "../../base/failure.ts";
import { type JsonObject, only } from "../../base/json.ts";
import type { RenderedApplication } from "../../desired/fleet/state.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { groupKind, type ObjectType } from "../../kube/catalog.ts";
import { objectKey } from "../../kube/identity.ts";
import { type Manifest, toManifests } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";
import { type SharedReads, unlessRefused } from "./cluster.ts";
import type { LiveState } from "./state.ts";

/**
 * Lists every kind in the whole cluster. Where that is refused, it lists the namespaces that the application uses.
 * `inGit` are the objects of both sides, by `objectKey`.
 */
export async function findLeftovers(
  { application }: RenderedApplication,
  inGit: ReadonlyMap<string, RenderedObject>,
  installation: Installation,
  cluster: SharedReads,
): Promise<LiveState["leftovers"]> {
  const instance = instanceNameOf(application, installation);
  const isExcluded = exclusionsAt(application.spec.destination, installation);
  const used = [
    application.spec.destination?.namespace,
    ...[...inGit.values()].map(({ manifest }) => manifest.metadata.namespace),
  ];
  const namespaces = [...new Set(used.flatMap((namespace) => namespace || []))];
  const isLeftover = (live: Manifest) =>
    trackerOf(live, installation) === instance && !isHook(live) && !inGit.has(objectKey(live));

  const found: RenderedObject[] = [];
  /** Whether the collection could be listed. */
  async function collect(type: ObjectType, collection: Collection): Promise<boolean> {
    const listed = await unlessRefused(cluster.listUnowned(collection));
    const leftovers = (listed ?? [])
      .flatMap((metadata) => manifestsIn({ ...type, metadata }))
      .filter(isLeftover);
    for (const manifest of await Promise.all(leftovers.map((each) => withSpec(each, collection, cluster))))
      found.push({ manifest, source: 0, file: "" });
    return listed !== null;
  }
  async function search(type: ObjectType): Promise<"everywhere" | "nearby" | null> {
    const served = (await cluster.served(type.apiVersion)).get(type.kind);
    if (!served) return "everywhere";
    const collection = { apiVersion: type.apiVersion, plural: served.plural };
    if (await collect(type, collection)) return "everywhere";
    if (!served.namespaced) return null;
    const listed = await Promise.all(
      namespaces.map((namespace) => collect(type, { ...collection, namespace })),
    );
    return listed.every(Boolean) ? "nearby" : null;
  }
  const types = listableTypes((await cluster.capabilities()).apiVersions).filter((type) => !isExcluded(type));
  const searched = await Promise.all(types.map((type) => unlessRefused(search(type))));
  const kindsWith = (result: (typeof searched)[number]) =>
    types.filter((_, index) => searched[index] === result).map(({ kind }) => kind);
  return { objects: found, unlisted: kindsWith(null), listedNearby: kindsWith("nearby") };
}

function manifestsIn(object: JsonObject): Manifest[] {
  const manifests = attempt(() => toManifests(object));
  return manifests instanceof Failure ? [] : manifests;
}

/** The `spec` tells what is lost with an object, such as a StatefulSet's claims. */
async function withSpec(manifest: Manifest, collection: Collection, cluster: SharedReads): Promise<Manifest> {
  if (isSecret(manifest)) return manifest;
  const { namespace, name = "" } = manifest.metadata;
  const live = await unlessRefused(cluster.get({ ...collection, namespace }, name));
  return { ...manifest, ...only(live ?? {}, ["spec"]) };
}

/** One version of each kind, from names such as `apps/v1/Deployment`. */
function listableTypes(apis: readonly string[]): ObjectType[] {
  const types = apis.flatMap((api) => {
    const [, apiVersion, kind] = /^(.+)\/([A-Z][^/]*)$/.exec(api) ?? [];
    return apiVersion && kind ? { apiVersion, kind } : [];
  });
  return [...new Map(types.map((type) => [groupKind(type), type])).values()];
}
