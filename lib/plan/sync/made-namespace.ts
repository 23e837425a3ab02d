// What `CreateNamespace=true` and `managedNamespaceMetadata` do to the destination's Namespace.

import type { Application } from "../../argo/application/application.ts";
import { SYNC_OPTIONS_ANNOTATION } from "../../argo/application/sync-options.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { whyObjectIsForbidden } from "../../argo/rules/permissions.ts";
import { at, equal, objectAt } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import type { Resource } from "../model/resource.ts";
import { type DiffOptions, diffObjects } from "../objects/diff-objects.ts";
import { type MadeNamespace, namespaceToMake } from "./namespace.ts";
import type { Objects } from "./objects.ts";

type Circumstances = Objects & {
  readonly application: Application;
  readonly earlier?: Application;
  readonly installation: Installation;
  /** Whether Git shows that the cluster has the destination's namespace. */
  hasNamespace(): boolean;
};

const SERVER_SIDE = "ServerSideApply=true";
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
  const { application, earlier, installation, old, next } = circumstances;
  const made = namespaceToMake(application, next);
  if (!made) return [];
  const manifest = asApplied(made, options);
  const { name = "" } = manifest.metadata;
  if (old.some((object) => objectKey(object.manifest) === objectKey(manifest))) return [];

  const was = earlier && namespaceToMake(earlier, old);
  const written = was?.manifest.metadata.name === name ? asApplied(was, options) : undefined;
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
    syncOptions: [SERVER_SIDE],
    oldSyncOptions: [SERVER_SIDE],
  });
  const mayExist = !exists && live === undefined;
  const forbidden = whyObjectIsForbidden(
    { apiVersion: "v1", kind: "Namespace", name },
    application,
    installation,
  );
  const effect = {
    cause: exists ? MANAGED : `${MADE}${mayExist ? ", unless it exists" : ""}`,
    ...(forbidden && { refusal: forbidden }),
    ...(forbidden && mayExist && !made.isManaged && { refusedIf: "the Namespace is missing" }),
  };
  return resources.flatMap((resource) => (resource.action === "same" ? [] : { ...resource, ...effect }));
}

/** Argo CD asks for a server-side apply of a managed Namespace by an annotation, which is stored with the rest. */
function asApplied({ manifest, isManaged }: MadeNamespace, { applier }: DiffOptions): Manifest {
  if (!isManaged || applier === "driftgate") return manifest;
  const annotations = {
    ...objectAt(manifest.metadata, "annotations"),
    [SYNC_OPTIONS_ANNOTATION]: SERVER_SIDE,
  };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}
