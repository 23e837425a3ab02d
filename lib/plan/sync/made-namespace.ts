// What `CreateNamespace=true` and `managedNamespaceMetadata` do to the destination's Namespace.

import type { Application } from "../../argo/application/application.ts";
import { at, equal } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Resource } from "../model/resource.ts";
import { type DiffOptions, diffObjects } from "../objects/diff-objects.ts";
import { namespaceToMake } from "./namespace.ts";
import type { Objects } from "./objects.ts";

type Circumstances = Objects & {
  readonly application: Application;
  readonly earlier?: Application;
  /** Whether Git shows that the cluster has the destination's namespace. */
  hasNamespace(): boolean;
};

const MADE = "CreateNamespace=true makes it";
const MANAGED = "managedNamespaceMetadata is written to it";

const managedIn = ({ spec }: Application) => at(spec, "syncPolicy", "managedNamespaceMetadata") ?? undefined;

/** Argo CD counts this as a difference, even where it has no Namespace to write it to. */
export function changesManagedMetadata({ application, earlier }: Circumstances): boolean {
  return !!earlier && !!managedIn(application) && !equal(managedIn(earlier), managedIn(application));
}

/** The Namespace, if a sync creates or changes it. */
export async function namespaceChange(
  circumstances: Circumstances,
  options: DiffOptions,
): Promise<Resource[]> {
  const { application, earlier, old, next } = circumstances;
  const made = namespaceToMake(application, next);
  if (!made) return [];
  const { manifest } = made;
  const { name = "" } = manifest.metadata;
  if (old.some((object) => objectKey(object.manifest) === objectKey(manifest))) return [];

  const was = earlier && namespaceToMake(earlier, old)?.manifest;
  const written = was?.metadata.name === name ? was : undefined;
  const live = options.liveOf?.(manifest);
  const isInUse =
    circumstances.hasNamespace() ||
    !!written ||
    old.some((object) => object.manifest.metadata.namespace === name);
  const exists = live === undefined ? isInUse : live !== null;
  if (exists && !made.isManaged) return [];

  const before = exists ? [{ manifest: written ?? { ...manifest, metadata: { name } } }] : [];
  const resources = await diffObjects(before, [{ manifest }], {
    ...options,
    syncOptions: ["ServerSideApply=true"],
  });
  const cause = exists ? MANAGED : `${MADE}${live === undefined ? ", unless it exists" : ""}`;
  return resources.flatMap((resource) => (resource.action === "same" ? [] : { ...resource, cause }));
}
