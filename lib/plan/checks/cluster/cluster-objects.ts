import { unknownPaths } from "../../../apply/difference/unknown-fields.ts";
import type { Application } from "../../../argo/application/application.ts";
import { isMarkedSkip } from "../../../argo/application/hooks.ts";
import { type PointerPath, parsePath } from "../../../base/field-path.ts";
import { idOf } from "../../../desired/fleet/fleet.ts";
import type { DesiredApplication } from "../../../desired/fleet/state.ts";
import type { RenderedObject } from "../../../desired/objects/combine.ts";
import { type Catalog, createCatalog } from "../../../kube/catalog.ts";
import { applicationId } from "../../../kube/identity.ts";
import { namespaceToMake } from "../../sync/namespace.ts";
import type { ClusterObject } from "./cluster-change.ts";

/** What one application puts on its cluster. */
export type Deployed = { readonly server: string; readonly objects: readonly ClusterObject[] };

const BUILTIN_KINDS = createCatalog([]);

export async function loadDeployed(state: DesiredApplication | undefined): Promise<Deployed | undefined> {
  if (!state?.published) return undefined;
  const { server, spec, objects, kindOf } = await state.published.load();
  const own = toClusterObjects(objects, kindOf, idOf(state));
  return { server, objects: [...own, ...madeNamespace({ ...state.application, spec }, own)] };
}

/** Leaves out what is never applied. */
export function toClusterObjects(
  objects: readonly RenderedObject[],
  kindOf: Catalog,
  application?: string,
): ClusterObject[] {
  return objects
    .filter(({ manifest, excluded, unapplied }) => !excluded && !unapplied && !isMarkedSkip(manifest))
    .map((object) => ({
      manifest: object.manifest,
      kind: kindOf(object.manifest),
      application,
      file: object.file,
      sensitive: object.sensitive,
      unknownPaths: [...unknownPaths(object), ...filledPaths(object)],
    }));
}

function filledPaths({ inputs = [] }: RenderedObject): PointerPath[] {
  return inputs.flatMap(({ toFieldPaths }) => toFieldPaths.map((path) => parsePath(path).map(String)));
}

/** The Namespace of `CreateNamespace=true`, unless it is among the application's `own` objects. It has no file. */
export function madeNamespace(application: Application, own: readonly ClusterObject[]): ClusterObject[] {
  const { manifest } = namespaceToMake(application, own) ?? {};
  return manifest
    ? [
        {
          manifest,
          kind: BUILTIN_KINDS(manifest),
          application: applicationId(application.metadata),
          isImplied: true,
        },
      ]
    : [];
}
