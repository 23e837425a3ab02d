// Whether Git shows that data outlives the claim or the snapshot that stands for it.

import { at, type Json, listAt, textAt } from "../../../base/json.ts";
import { annotation, type Manifest } from "../../../kube/manifest.ts";
import type { ClusterChange } from "../cluster/cluster-change.ts";
import { objectsOfKinds } from "../cluster/select.ts";

export const VOLUME = "/PersistentVolume";
export const STORAGE_CLASS = "storage.k8s.io/StorageClass";
export const SNAPSHOT_CLASS = "snapshot.storage.k8s.io/VolumeSnapshotClass";

/** A volume that is written by hand is retained by default. */
export function deletesItsData(volume: Manifest): boolean {
  return ["Delete", "Recycle"].includes(textAt(volume, "spec", "persistentVolumeReclaimPolicy") ?? "");
}

/** Whether the volume is bound to the claim by name, from either side. */
export function isBoundTo(volume: Manifest, claim: Json): boolean {
  const wanted = textAt(claim, "spec", "volumeName");
  if (wanted) return wanted === volume.metadata.name;
  const name = textAt(volume, "spec", "claimRef", "name");
  return (
    !!name &&
    name === textAt(claim, "metadata", "name") &&
    textAt(volume, "spec", "claimRef", "namespace") === textAt(claim, "metadata", "namespace")
  );
}

/** `claim` is a PersistentVolumeClaim, or a StatefulSet's template for one. */
export async function isVolumeRetained(claim: Json, cluster: ClusterChange): Promise<boolean> {
  const { before, after } = await cluster.read({ kinds: [VOLUME, STORAGE_CLASS] });
  // A sync may prune the claim before or after it writes the volume, so both sides must retain it.
  const volumes = objectsOfKinds([...before, ...after], [VOLUME]).map(({ manifest }) => manifest);
  const bound = volumes.filter((volume) => isBoundTo(volume, claim));
  if (bound.length > 0) return !bound.some(deletesItsData);

  // A volume keeps the policy that its class had when the volume was made.
  const name = textAt(claim, "spec", "storageClassName");
  const classes = objectsOfKinds(before, [STORAGE_CLASS])
    .map(({ manifest }) => manifest)
    .filter((each) =>
      name === undefined
        ? annotation(each, "storageclass.kubernetes.io/is-default-class") === "true"
        : each.metadata.name === name,
    );
  const isStatic = classes.every(({ provisioner }) => provisioner === "kubernetes.io/no-provisioner");
  const pool = volumes.filter(
    (volume) =>
      (textAt(volume, "spec", "storageClassName") ?? "") === name && !at(volume, "spec", "claimRef"),
  );
  if (isStatic && pool.length > 0) return !pool.some(deletesItsData);
  return classes.length > 0 && classes.every(({ reclaimPolicy }) => reclaimPolicy === "Retain");
}

/** True too for a StatefulSet that has no claims. */
export async function areVolumesRetained(set: Manifest, cluster: ClusterChange): Promise<boolean> {
  for (const template of listAt(set, "spec", "volumeClaimTemplates"))
    if (!(await isVolumeRetained(template, cluster))) return false;
  return true;
}

export function deletesClaims(set: Manifest, when: "whenDeleted" | "whenScaled"): boolean {
  return at(set, "spec", "persistentVolumeClaimRetentionPolicy", when) === "Delete";
}

export async function isSnapshotRetained(snapshot: Manifest, cluster: ClusterChange): Promise<boolean> {
  const name = textAt(snapshot, "spec", "volumeSnapshotClassName");
  if (!name) return false;
  const { before } = await cluster.read({ kinds: [SNAPSHOT_CLASS] });
  return before.some(
    ({ manifest }) => manifest.metadata.name === name && manifest.deletionPolicy === "Retain",
  );
}
