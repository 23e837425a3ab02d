// Objects that hold data, and that a sync deletes or recreates. The plan has decided both; this weighs them.

import { isHook } from "../../../argo/application/hooks.ts";
import { isDefinition } from "../../../argo/resources.ts";
import { textAt } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { objectKey } from "../../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../../kube/manifest.ts";
import type { Scope } from "../../../kube/scope.ts";
import { failsSync, isDestructive, type Resource } from "../../model/resource.ts";
import { dataAtRiskIn } from "../../objects/consequences.ts";
import { outlivesSync } from "../../sync/made-anew.ts";
import type { ClusterChange, Risk } from "../cluster/cluster-change.ts";
import {
  areVolumesRetained,
  deletesClaims,
  deletesItsData,
  isBoundTo,
  isSnapshotRetained,
  isVolumeRetained,
} from "./volumes.ts";

type Deletion = Pick<Risk, "severity" | "remedy"> & { readonly verb: string };

const KEEP = "argocd.argoproj.io/sync-options: Prune=false,Delete=false";
const KEEP_OR_BACK_UP = `Back up the data first; or, to keep the object, give it ${KEEP} in an earlier change.`;
const UNDO_OR_BACK_UP = "Undo what makes the sync delete it, or back up the data first.";

export async function deletedData(cluster: ClusterChange): Promise<Risk[]> {
  const doomed = [];
  for (const cause of cluster.changes) {
    if (!cause.old || !cause.resource.dataAtRisk || cause.isFollowed) continue;
    const { manifest } = cause.old;
    const deletion = await deletionOf(cause.resource, manifest, cluster);
    if (deletion) doomed.push({ cause, manifest, ...deletion });
  }
  const claims = doomed.filter(({ manifest }) => groupKind(manifest) === "/PersistentVolumeClaim");

  const risks: Risk[] = [];
  for (const { cause, manifest, verb, severity, remedy } of doomed) {
    const isToldByClaim =
      groupKind(manifest) === "/PersistentVolume" &&
      claims.some((claim) => isBoundTo(manifest, claim.manifest));
    if (isToldByClaim || (await isDataKept(manifest, cluster))) continue;
    risks.push({
      cause,
      code: "data-loss",
      // Nothing shows whether an Application that the plan does not follow has any data.
      severity: isDefinition(manifest) ? "warning" : severity,
      message: `${verb}, and ${cause.resource.dataAtRisk}${await describeContents(manifest, cluster)}`,
      remedy,
    });
  }
  return risks;
}

/** Undefined if the object stays. */
async function deletionOf(
  resource: Resource,
  manifest: Manifest,
  cluster: ClusterChange,
): Promise<Deletion | undefined> {
  const { action, removal, replacement } = resource;
  // A hook that is deleted after each run has no data between runs.
  if (isHook(manifest) && !outlivesSync(manifest)) return undefined;
  if (action === "delete") {
    const remedy = KEEP_OR_BACK_UP;
    if (removal?.awaitsPrune) return { severity: "warning", verb: "is deleted at the next prune", remedy };
    if (!isDestructive(resource)) return undefined;
    const { after } = await cluster.read({
      namespace: manifest.metadata.namespace,
      kinds: [groupKind(manifest)],
    });
    // `CreateNamespace=true` takes nothing over. It only makes an empty Namespace once this one is gone.
    const holder = after.find(
      (object) => objectKey(object.manifest) === objectKey(manifest) && !object.isImplied,
    );
    if (!holder) return { severity: "error", verb: "is deleted", remedy };
    return {
      severity: "warning",
      verb: `may be deleted before application ${holder.application} takes it over`,
      remedy: `Give it ${KEEP} in an earlier change.`,
    };
  }
  if (replacement?.sync !== "recreates" || failsSync(resource)) return undefined;
  return action === "replace"
    ? { severity: "error", verb: "is deleted and recreated", remedy: UNDO_OR_BACK_UP }
    : { severity: "warning", verb: "may be deleted and recreated", remedy: UNDO_OR_BACK_UP };
}

async function isDataKept(manifest: Manifest, cluster: ClusterChange): Promise<boolean> {
  switch (groupKind(manifest)) {
    case "/PersistentVolumeClaim":
      return isVolumeRetained(manifest, cluster);
    case "/PersistentVolume":
      return !deletesItsData(manifest);
    case "apps/StatefulSet":
      return !deletesClaims(manifest, "whenDeleted") || areVolumesRetained(manifest, cluster);
    case "snapshot.storage.k8s.io/VolumeSnapshot":
      return isSnapshotRetained(manifest, cluster);
    default:
      return false;
  }
}

/** What goes with a Namespace or a CRD, though no file of it is removed. The objects with data come first. */
async function describeContents(container: Manifest, cluster: ClusterChange): Promise<string> {
  const scope = scopeOf(container);
  if (!scope) return "";
  const { before, after } = await cluster.read(scope);
  const held = after.filter(({ manifest }) => objectKey(manifest) !== objectKey(container));
  if (held.length === 0) {
    // No manifest stands for a StatefulSet's claims, so no other finding tells of them.
    const sets = before.filter(({ manifest }) => manifest.kind === "StatefulSet" && dataAtRiskIn(manifest));
    const names = sets.map(({ manifest }) => describeManifest(manifest));
    return names.length > 0 ? `, the claims of ${someOf(names, 3)} included` : "";
  }
  const names = [
    ...held.filter(({ manifest }) => dataAtRiskIn(manifest)),
    ...held.filter(({ manifest }) => !dataAtRiskIn(manifest)),
  ].map(({ manifest }) => describeManifest(manifest));
  const owners = [...new Set(held.flatMap(({ application }) => application ?? []))];
  const where =
    owners.length > 0 ? `, in application${owners.length > 1 ? "s" : ""} ${someOf(owners, 3)}` : "";
  return `; Git still holds ${someOf(names, 3)}${where}`;
}

function scopeOf(container: Manifest): Scope | undefined {
  const { name } = container.metadata;
  if (groupKind(container) === "/Namespace") return name ? { namespace: name } : undefined;
  if (groupKind(container) !== "apiextensions.k8s.io/CustomResourceDefinition") return undefined;
  return { kinds: [`${textAt(container, "spec", "group")}/${textAt(container, "spec", "names", "kind")}`] };
}
