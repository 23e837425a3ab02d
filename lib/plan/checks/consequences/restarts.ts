// Whether a change to a workload replaces its pods, and why.

import { type FieldPath, isWithin } from "../../../base/field-path.ts";
import { at, isList, own } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { podTemplateOf } from "../../../kube/workloads.ts";
import { failsSync } from "../../model/resource.ts";
import type { ObjectChange } from "../cluster/cluster-change.ts";
import { hasLastingPods } from "../cluster/pods.ts";

const ROLLS: Readonly<Record<string, (workload: Manifest) => boolean>> = {
  "apps/DaemonSet": (set) => !waitsForDeletion(set),
  "apps/Deployment": (deployment) => !isPaused(deployment),
  "apps/StatefulSet": (set) => !waitsForDeletion(set) && !isPartitionedOff(set),
  "apps.openshift.io/DeploymentConfig": (config) => {
    const triggers = at(config, "spec", "triggers");
    const isTriggered = !isList(triggers) || triggers.some((each) => at(each, "type") === "ConfigChange");
    return isTriggered && !isPaused(config);
  },
  "argoproj.io/Rollout": (rollout) => !isPaused(rollout),
};

/** Fields that go by another word, so that like causes read alike. */
const CAUSES: Readonly<Record<string, string>> = {
  envFrom: "env",
  volumeMounts: "volumes",
  livenessProbe: "probes",
  readinessProbe: "probes",
  startupProbe: "probes",
  initContainers: "containers",
  serviceAccount: "serviceAccountName",
};

/** Whether its controller replaces the pods when their template changes. */
export function rollsOut(workload: Manifest): boolean {
  return own(ROLLS, groupKind(workload))?.(workload) ?? false;
}

/** Empty if the pods keep running. */
export function restartCauses(change: ObjectChange): string[] {
  const { resource, old, next } = change;
  if (!old || !next || resource.action === "create" || failsSync(resource)) return [];
  const isScaledOff = [old, next].some(({ manifest }) => at(manifest, "spec", "replicas") === 0);
  if (isScaledOff) return [];
  // A Rollout that borrows its template has none.
  const isAsked =
    groupKind(resource) === "argoproj.io/Rollout" &&
    resource.changes.some(({ steps, type }) => isWithin(steps, ["spec", "restartAt"]) && type !== "remove");
  if (isAsked) return ["restartAt", ...templateCauses(change)];
  if (!hasLastingPods(next.manifest)) return [];
  if (resource.action === "replace") return ["recreated", ...templateCauses(change)];
  // The kubelet restarts a container whose image changes.
  if (resource.kind === "Pod") return templateCauses(change).filter((cause) => cause === "image");
  return rollsOut(next.manifest) ? templateCauses(change) : [];
}

/** What the write changes in the pod template, once the server has filled in its defaults. */
export function templateCauses({ resource, next }: ObjectChange): string[] {
  const path = next && podTemplateOf(next.manifest)?.path;
  if (!path) return [];
  const inside = resource.changes.filter(({ steps }) => isWithin(steps, path));
  return [...new Set(inside.map(({ steps }) => causeAt(steps.slice(path.length))))].sort();
}

function causeAt([section, field, item, inner]: FieldPath): string {
  if (field === "annotations" && /checksum|hash|sha\d/i.test(`${item}`)) return "checksum";
  const isContainer = section === "spec" && (field === "containers" || field === "initContainers");
  const name = [isContainer ? inner : undefined, field, section].find((step) => typeof step === "string");
  return name === undefined ? "template" : (own(CAUSES, name) ?? name);
}

function isPaused(workload: Manifest): boolean {
  return at(workload, "spec", "paused") === true;
}

function waitsForDeletion(workload: Manifest): boolean {
  return at(workload, "spec", "updateStrategy", "type") === "OnDelete";
}

/** Only the pods whose ordinal is at least the partition are updated. Without `replicas`, their number is not known. */
function isPartitionedOff(set: Manifest): boolean {
  const partition = at(set, "spec", "updateStrategy", "rollingUpdate", "partition");
  const replicas = at(set, "spec", "replicas");
  return typeof partition === "number" && typeof replicas === "number" && partition >= replicas;
}
