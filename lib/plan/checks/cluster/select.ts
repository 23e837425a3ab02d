// Picks changes and objects by kind, and reads them with care.

import { hookPhases } from "../../../argo/application/hooks.ts";
import { type PointerPath, pathsOverlap } from "../../../base/field-path.ts";
import { at, groupBy } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { objectKey, referenceTo } from "../../../kube/identity.ts";
import { HIDDEN, textsAt } from "../../../secrets/texts.ts";
import { outlivesSync } from "../../sync/made-anew.ts";
import type { ClusterChange, ClusterObject, Contents, ObjectChange, Scope } from "./cluster-change.ts";

/** `kinds` are as `groupKind` writes them. */
export function changesOfKinds({ changes }: ClusterChange, kinds: readonly string[]): ObjectChange[] {
  return changes.filter(({ resource }) => kinds.includes(groupKind(resource)));
}

export function objectsOfKinds(objects: readonly ClusterObject[], kinds: readonly string[]): ClusterObject[] {
  return objects.filter(({ manifest }) => kinds.includes(groupKind(manifest)));
}

/** Whether a sync writes a new value at this path. Under `RespectIgnoreDifferences=true`, a change in Git may not be written. */
export function writes({ resource }: ObjectChange, path: PointerPath): boolean {
  return resource.changes.some(({ steps }) => pathsOverlap(steps, path));
}

/** A text from this path of the object, or a stand-in if the path derives from a Secret. */
export function quotable({ sensitive = [] }: ClusterObject, path: PointerPath, text: string): string {
  return sensitive.some((secret) => pathsOverlap(secret, path)) ? HIDDEN : text;
}

/** The objects in any of these scopes, each once, without the hooks that Argo CD never runs. */
export async function readAll(cluster: ClusterChange, scopes: readonly Scope[]): Promise<Contents> {
  const before = new Set<ClusterObject>();
  const after = new Set<ClusterObject>();
  const unknown = new Set<string>();
  for (const [namespace, alike] of groupBy(scopes, ({ namespace }) => namespace)) {
    const kinds = [...new Set(alike.flatMap((scope) => scope.kinds ?? []))].sort();
    if (kinds.length === 0) continue;
    const contents = await cluster.read(namespace === undefined ? { kinds } : { namespace, kinds });
    for (const object of contents.before) before.add(object);
    for (const object of contents.after) after.add(object);
    for (const id of contents.unknown) unknown.add(id);
  }
  return {
    before: [...before].filter(isApplied),
    after: [...after].filter(isApplied),
    unknown: [...unknown],
  };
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
