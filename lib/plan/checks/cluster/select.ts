// Picks changes and objects by kind, and reads them with care.

import { type PointerPath, pathsOverlap } from "../../../base/field-path.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { HIDDEN } from "../../../secrets/texts.ts";
import type { ClusterChange, ClusterObject, ObjectChange } from "./cluster-change.ts";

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
