// An object whose kind has no known scope is given a namespace by a guess. A change of that namespace proves no deletion.

import { groupBy, without } from "../base/json.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { objectKey } from "../kube/identity.ts";
import type { Manifest } from "../kube/manifest.ts";
import type { Change, Resource } from "./model/resource.ts";
import { type DiffOptions, diffObjects } from "./objects/diff-objects.ts";

type Sides = { readonly old: readonly RenderedObject[]; readonly next: readonly RenderedObject[] };

const keyWithoutNamespace = ({ manifest }: RenderedObject) => objectKey(inNamespace(manifest, undefined));

/** Turns each deletion and creation that may be one cluster-scoped object into one resource, which says what is not known. */
export async function withoutGuessedDeletions(
  resources: readonly Resource[],
  sides: Sides,
  options: DiffOptions,
): Promise<readonly Resource[]> {
  const having = (action: Resource["action"]) =>
    new Map(
      resources
        .filter((resource) => resource.action === action)
        .map((resource) => [objectKey(resource), resource]),
    );
  const deleted = having("delete");
  const created = having("create");
  if (deleted.size === 0 || created.size === 0) return resources;

  const { kindOf, oldKindOf = kindOf } = options;
  const olds = groupBy(sides.old, keyWithoutNamespace);
  const joined = new Map<Resource, Resource[]>();
  for (const [key, [next, ...otherNexts]] of groupBy(sides.next, keyWithoutNamespace)) {
    const [old, ...otherOlds] = olds.get(key) ?? [];
    // One name in several namespaces shows that the kind is namespaced.
    if (!old || !next || otherOlds.length + otherNexts.length > 0) continue;
    const deletion = deleted.get(objectKey(old.manifest));
    const creation = created.get(objectKey(next.manifest));
    const known = [oldKindOf(old.manifest), kindOf(next.manifest)].filter(({ isGuessed }) => !isGuessed);
    if (!deletion || !creation || known.some(({ namespaced }) => namespaced)) continue;

    const moved = { ...old, manifest: inNamespace(old.manifest, next.manifest.metadata.namespace) };
    const [asOne] = await diffObjects([moved], [next], { ...options, liveOf: undefined });
    if (!asOne) continue;
    const kept = { ...creation, action: asOne.action, changes: asOne.changes };
    joined.set(deletion, []).set(creation, [known.length > 0 ? kept : withDoubt(kept, deletion)]);
  }
  return resources.flatMap((resource) => joined.get(resource) ?? resource);
}

function inNamespace(manifest: Manifest, namespace: string | undefined): Manifest {
  return {
    ...manifest,
    metadata: { ...without(manifest.metadata, ["namespace"]), ...(namespace && { namespace }) },
  };
}

/** `deletion` is what becomes of the old object if the kind is namespaced. */
function withDoubt(resource: Resource, deletion: Resource): Resource {
  const isPruned = deletion.removal?.fate === "pruned";
  const change: Change = {
    path: "metadata.namespace",
    steps: ["metadata", "namespace"],
    type: "change",
    old: deletion.namespace,
    new: resource.namespace,
    ...(isPruned && { forces: { action: "may-replace", reason: "only if the kind is namespaced" } }),
  };
  const doubt = `the scope of ${resource.kind} is not known without its CRD: if it is cluster-scoped, the namespace changes nothing; if it is namespaced, this is a new object, and the old one ${isPruned ? "is pruned" : "stays"}`;
  return {
    ...resource,
    action: isPruned ? "may-replace" : "update",
    changes: [change, ...resource.changes],
    warnings: [...(resource.warnings ?? []), doubt],
  };
}
