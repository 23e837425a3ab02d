// The pods that Git asks for, as a selector sees them.

import { hookPhases } from "../../../argo/application/hooks.ts";
import { at, equal, type JsonObject, objectAt, textAt, without } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { podTemplateOf } from "../../../kube/workloads.ts";
import type { ClusterObject, ObjectChange } from "./cluster-change.ts";

/** The kinds that keep a stated number of pods running. */
export const REPLICATED_KINDS = [
  "apps/Deployment",
  "apps/StatefulSet",
  "apps/ReplicaSet",
  "/ReplicationController",
  "argoproj.io/Rollout",
  "apps.openshift.io/DeploymentConfig",
];

export const POD_OWNER_KINDS = [...REPLICATED_KINDS, "apps/DaemonSet", "/Pod", "batch/Job", "batch/CronJob"];

/** Every release of a chart changes these, so nothing selects by them. */
const VERSION_LABELS = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];

export type Pods = { readonly owner: Manifest; readonly labels: JsonObject };

/** Undefined if the object makes no pods from a template of its own. */
export function podLabelsOf(workload: Manifest): JsonObject | undefined {
  const template = POD_OWNER_KINDS.includes(groupKind(workload)) ? podTemplateOf(workload) : undefined;
  return template && objectAt(template.metadata, "labels");
}

/** Whether its pods run until something replaces them. Those of a Job or a hook run to an end. */
export function hasLastingPods(workload: Manifest): boolean {
  return !!podLabelsOf(workload) && !groupKind(workload).startsWith("batch/") && !hookPhases(workload);
}

/** One entry for each workload. A Rollout with a `workloadRef` has the template of the workload that it names. */
export function podsAmong(objects: readonly ClusterObject[]): Pods[] {
  const owners = objects
    .map(({ manifest }) => manifest)
    .filter((manifest) => POD_OWNER_KINDS.includes(groupKind(manifest)));
  return owners.flatMap((owner) => {
    const reference = at(owner, "spec", "workloadRef");
    const source = reference ? owners.find((other) => refersTo(owner, "workloadRef", other)) : owner;
    const labels = source && podLabelsOf(source);
    return labels ? { owner, labels } : [];
  });
}

/** Whether a field of the `spec`, such as `scaleTargetRef`, names the workload. KEDA lets a Deployment go without a kind. */
export function refersTo(referrer: Manifest, field: string, { kind, metadata }: Manifest): boolean {
  const target = at(referrer, "spec", field);
  return (
    referrer.metadata.namespace === metadata.namespace &&
    textAt(target, "name") === metadata.name &&
    (textAt(target, "kind") ?? "Deployment") === kind
  );
}

export function selectableLabels(metadata: JsonObject | undefined): JsonObject {
  return without(objectAt(metadata, "labels"), VERSION_LABELS);
}

/** Whether a workload that stays gives its pods other labels. */
export function relabelsPods({ old, next }: ObjectChange): boolean {
  const labelsOf = ({ manifest }: ClusterObject) => without(podLabelsOf(manifest) ?? {}, VERSION_LABELS);
  return !!old && !!next && !equal(labelsOf(old), labelsOf(next));
}
