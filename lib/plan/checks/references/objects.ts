// Reading a cluster's objects, and what every check here asks of one.

import { hookPhases } from "../../../argo/application/hooks.ts";
import { at, groupBy } from "../../../base/json.ts";
import { objectKey, referenceTo } from "../../../kube/identity.ts";
import { textsAt } from "../../../secrets/texts.ts";
import { outlivesSync } from "../../sync/made-anew.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Scope } from "../cluster/cluster-change.ts";

export type Sides = { readonly before: readonly ClusterObject[]; readonly after: readonly ClusterObject[] };

/**
 * The objects in any of these scopes, each once, without the hooks that Argo CD never runs. An application that cannot be
 * rendered is passed over: if the change gives it an object, the plan fails anyway.
 */
export async function readAll(cluster: ClusterChange, scopes: readonly Scope[]): Promise<Sides> {
  const before = new Set<ClusterObject>();
  const after = new Set<ClusterObject>();
  for (const [namespace, alike] of groupBy(scopes, ({ namespace }) => namespace)) {
    const kinds = [...new Set(alike.flatMap((scope) => scope.kinds ?? []))].sort();
    if (kinds.length === 0) continue;
    const contents = await cluster.read(namespace === undefined ? { kinds } : { namespace, kinds });
    for (const object of contents.before) before.add(object);
    for (const object of contents.after) after.add(object);
  }
  return { before: [...before].filter(isApplied), after: [...after].filter(isApplied) };
}

export function isApplied({ manifest }: ClusterObject): boolean {
  return !hookPhases(manifest)?.includes("Skip");
}

export function keyOf({ manifest }: ClusterObject): string {
  return objectKey(referenceTo(manifest));
}

/** Whether a workload is set to run no pods for now. */
export function isIdle({ manifest }: ClusterObject): boolean {
  return at(manifest, "spec", "replicas") === 0 || at(manifest, "spec", "suspend") === true;
}

/** Whether an object leaves Git and stays in the cluster. */
export function isLeftBehind({ resource, old, next }: ObjectChange): boolean {
  if (next || !old) return false;
  return resource.removal ? resource.removal.fate === "left" : outlivesSync(old.manifest);
}

export function distinctOf(objects: readonly ClusterObject[]): ClusterObject[] {
  return [...new Map(objects.map((object) => [keyOf(object), object])).values()];
}

/** Whether a text in an object's manifest stands for a value that is filled in later. */
export function isStandIn(text: string, { manifest, unknownPaths = [] }: ClusterObject): boolean {
  return textsAt(manifest, unknownPaths).includes(text);
}
