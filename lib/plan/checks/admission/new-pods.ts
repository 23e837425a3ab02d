import { hookPhases } from "../../../argo/application/hooks.ts";
import { at } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { podTemplateOf } from "../../../kube/workloads.ts";
import type { ClusterObject, ObjectChange } from "../cluster/cluster-change.ts";
import { writes } from "../cluster/select.ts";
import { restartCauses } from "../consequences/restarts.ts";

/** Whether syncing a workload's change makes pods that must pass admission. */
export function startsPods(change: ObjectChange): boolean {
  const { resource, old, next } = change;
  const template = next && podTemplateOf(next.manifest);
  if (!template || resource.action === "same" || resource.kind === "PodTemplate") return false;
  const phases = hookPhases(next.manifest);
  if (phases?.includes("Skip") || replicasOf(next) === 0 || at(next.manifest, "spec", "suspend") === true)
    return false;
  if (phases || resource.action === "create" || resource.replacement?.sync === "recreates") return true;
  if (groupKind(resource) === "batch/CronJob") return writes(change, template.path);
  const grows = replicasOf(next) > replicasOf(old) && writes(change, ["spec", "replicas"]);
  return grows || restartCauses(change).length > 0;
}

function replicasOf(workload: ClusterObject | undefined): number {
  const count = at(workload?.manifest, "spec", "replicas");
  return typeof count === "number" ? count : 1;
}
