// Data that goes although no manifest does: by a StatefulSet that shrinks, or later, by a policy that turns to Delete.

import { type PointerPath, valueAt } from "../../../base/field-path.ts";
import { listAt } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { failsSync } from "../../model/resource.ts";
import type { ClusterChange, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds, writes } from "../cluster/select.ts";
import { scalingIn } from "./replicas.ts";
import { areVolumesRetained, deletesClaims, SNAPSHOT_CLASS, STORAGE_CLASS, VOLUME } from "./volumes.ts";

type Policy = {
  readonly kind: string;
  readonly path: PointerPath;
  readonly byDefault: "Retain" | "Delete";
  readonly effect: string;
};

const STATEFUL_SET = "apps/StatefulSet";
const RETENTION = ["spec", "persistentVolumeClaimRetentionPolicy"];

const POLICIES: readonly Policy[] = [
  {
    kind: VOLUME,
    path: ["spec", "persistentVolumeReclaimPolicy"],
    byDefault: "Retain",
    effect: "its data is deleted once its claim is gone, and at once if it is released already",
  },
  {
    kind: STORAGE_CLASS,
    path: ["reclaimPolicy"],
    byDefault: "Delete",
    effect: "the volumes that it makes from now on are deleted with their claims",
  },
  {
    kind: SNAPSHOT_CLASS,
    path: ["deletionPolicy"],
    byDefault: "Retain",
    effect: "the snapshots that it makes from now on are deleted with their VolumeSnapshots",
  },
  {
    kind: "snapshot.storage.k8s.io/VolumeSnapshotContent",
    path: ["spec", "deletionPolicy"],
    byDefault: "Retain",
    effect: "the snapshot is deleted with its VolumeSnapshot",
  },
  {
    kind: STATEFUL_SET,
    path: [...RETENTION, "whenDeleted"],
    byDefault: "Retain",
    effect: "deleting it deletes its claims and their data",
  },
  {
    kind: STATEFUL_SET,
    path: [...RETENTION, "whenScaled"],
    byDefault: "Retain",
    effect: "scaling it down deletes claims and their data",
  },
];

export async function endedRetention(cluster: ClusterChange): Promise<Risk[]> {
  const risks: Risk[] = [];
  const kinds = POLICIES.map(({ kind }) => kind);
  for (const change of changesOfKinds(cluster, kinds)) {
    const risk = (await claimsLostByScaling(change, cluster)) ?? turnedToDelete(change);
    if (risk) risks.push(risk);
  }
  return risks;
}

async function claimsLostByScaling(cause: ObjectChange, cluster: ClusterChange): Promise<Risk | undefined> {
  const scaling = scalingIn(cause);
  const set = cause.next?.manifest;
  if (!scaling || !set || !deletesClaims(set, "whenScaled")) return undefined;
  const { from = 1, to = 1 } = scaling;
  if (to >= from || (await areVolumesRetained(set, cluster))) return undefined;
  // A dropped count falls to 1, unless another manager owns the field too.
  const isCertain = scaling.to !== undefined;
  const pods = from - to === 1 ? "the pod that goes" : `the ${from - to} pods that go`;
  return {
    cause,
    code: "data-loss",
    severity: isCertain ? "error" : "warning",
    message: `${isCertain ? "scales" : "may scale"} from ${from} to ${to} under whenScaled: Delete, which deletes the claims and the data of ${pods}`,
    remedy: "Set whenScaled: Retain in an earlier change, or move the data off those pods first.",
  };
}

function turnedToDelete(cause: ObjectChange): Risk | undefined {
  const { old, next, resource } = cause;
  if (!old || !next || failsSync(resource)) return undefined;
  const kind = groupKind(resource);
  if (kind === STATEFUL_SET && listAt(next.manifest, "spec", "volumeClaimTemplates").length === 0)
    return undefined;
  const turned = POLICIES.filter(
    (policy) =>
      policy.kind === kind &&
      writes(cause, policy.path) &&
      (valueAt(old.manifest, policy.path) ?? policy.byDefault) === "Retain" &&
      (valueAt(next.manifest, policy.path) ?? policy.byDefault) === "Delete",
  );
  if (turned.length === 0) return undefined;
  const fields = turned.map(({ path }) => path.at(-1)).join(" and ");
  return {
    cause,
    code: "data-loss",
    severity: "warning",
    message: `changes ${fields} from Retain to Delete, so ${turned.map(({ effect }) => effect).join(", and ")}`,
    remedy: "Keep Retain, unless the data is backed up or can be made again.",
  };
}
