// What outside an application's own manifests makes its sync fail at an object.

import type { Application } from "../../argo/application/application.ts";
import { isCrd, syncOption } from "../../argo/application/sync-options.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { defineKinds, definesType } from "../../kube/definitions.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Resource } from "../model/resource.ts";
import { namespaceToMake } from "./namespace.ts";
import { failsOnSharedObjects, type Neighbours } from "./neighbours.ts";

/** What a cluster that was read does not have, of what an application needs. `types` are `apiVersion kind`. */
export type Lacking = { readonly namespaces: ReadonlySet<string>; readonly types: ReadonlySet<string> };

type Surroundings = {
  readonly application: Application;
  readonly objects: readonly RenderedObject[];
  readonly neighbours?: Neighbours;
};

const withWarning = (resource: Resource, warning: string): Resource => ({
  ...resource,
  warnings: [...(resource.warnings ?? []), warning],
});

const withRefusal = (resource: Resource, refusal: string): Resource => ({ refusal, ...resource });

/** Argo CD does not track CRDs, so it never finds one shared. */
function failsIfShared({ apiVersion, kind }: Resource, application: Application): boolean {
  return failsOnSharedObjects(application) && !isCrd({ apiVersion, kind });
}

/** For an object that `holder`, another application, has too. */
export function asShared(resource: Resource, holder: string, application: Application): Resource {
  if (failsIfShared(resource, application))
    return withRefusal(
      resource,
      `application ${holder} has it too, and FailOnSharedResource=true then applies nothing`,
    );
  return withWarning(resource, `application ${holder} has it too, so each sync of one overwrites the other`);
}

/** For an object that arrives from `giver`, which keeps it marked as its own until it prunes it. */
export function asTakenOver(resource: Resource, giver: string, application: Application): Resource {
  if (!failsIfShared(resource, application)) return resource;
  return withWarning(
    resource,
    `FailOnSharedResource=true fails the sync until application ${giver} has pruned it`,
  );
}

/** Marks the objects to be written whose namespace or kind is not in the cluster, and that the sync does not bring. */
export async function withLacking(
  resources: readonly Resource[],
  lacking: Lacking,
  surroundings: Surroundings,
): Promise<readonly Resource[]> {
  if (lacking.namespaces.size + lacking.types.size === 0) return resources;
  const { application, objects, neighbours } = surroundings;
  const manifests = new Map(objects.map(({ manifest }) => [objectKey(manifest), manifest]));
  const made = namespaceToMake(application, objects)?.manifest.metadata.name;
  const { definitions } = defineKinds([...manifests.values()]);

  async function judge(resource: Resource): Promise<Resource> {
    const { apiVersion, kind, namespace } = resource;
    if (lacking.types.has(`${apiVersion} ${kind}`) && !definesType(definitions, resource)) {
      const missing = `the cluster does not serve ${kind} in ${apiVersion}`;
      const maker = neighbours?.makerOfKind(resource);
      if (maker)
        return withWarning(resource, `${missing}, so the sync fails until application ${maker} is synced`);
      const manifest = manifests.get(objectKey(resource)) ?? {};
      return syncOption("SkipDryRunOnMissingResource", manifest, application) === "true"
        ? withWarning(resource, `${missing}, so the sync fails here unless something installs the kind first`)
        : withRefusal(resource, `${missing}, and nothing is applied`);
    }
    const isMade =
      namespace === made ||
      manifests.has(objectKey({ apiVersion: "v1", kind: "Namespace", name: namespace }));
    if (!lacking.namespaces.has(namespace) || isMade) return resource;
    const missing = `the cluster has no namespace ${namespace}`;
    const maker = await neighbours?.makerOfNamespace(namespace);
    return maker
      ? withWarning(resource, `${missing}, so the sync fails until application ${maker} is synced`)
      : withRefusal(resource, `${missing}, and CreateNamespace=true is not set for it`);
  }
  return Promise.all(
    resources.map((resource) => (["same", "delete"].includes(resource.action) ? resource : judge(resource))),
  );
}
