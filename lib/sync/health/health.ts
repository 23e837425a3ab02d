import { at, type JsonObject, own, textAt } from "../../base/json.ts";
import { splitApiVersion } from "../../kube/manifest.ts";
import { autoscalerHealth } from "./autoscaler.ts";
import {
  apiServiceHealth,
  claimHealth,
  customHealth,
  definitionHealth,
  ingressHealth,
  namespaceHealth,
  serviceHealth,
} from "./provisioned.ts";
import { jobHealth, podHealth, workflowHealth } from "./runs.ts";
import { type Health, progressing } from "./status.ts";
import { daemonSetHealth, deploymentHealth, replicaSetHealth, statefulSetHealth } from "./workloads.ts";

const CHECKS: Readonly<Record<string, (live: JsonObject) => Health>> = {
  "/Namespace": namespaceHealth,
  "/PersistentVolumeClaim": claimHealth,
  "/Pod": podHealth,
  "/Service": serviceHealth,
  "apiextensions.k8s.io/CustomResourceDefinition": definitionHealth,
  "apiregistration.k8s.io/APIService": apiServiceHealth,
  "apps/DaemonSet": daemonSetHealth,
  "apps/Deployment": deploymentHealth,
  "apps/ReplicaSet": replicaSetHealth,
  "apps/StatefulSet": statefulSetHealth,
  "argoproj.io/Workflow": workflowHealth,
  "autoscaling/HorizontalPodAutoscaler": autoscalerHealth,
  "batch/Job": jobHealth,
  "networking.k8s.io/Ingress": ingressHealth,
};

/** Built-in kinds skip the generic check: a Node or PodDisruptionBudget would look like a custom resource with health. */
const BUILT_IN_GROUP = /^[^.]*(?:\.k8s\.io)?$/;

const OUTCOMES = {
  Healthy: "succeeded",
  Degraded: "failed",
  Progressing: "running",
  Suspended: "running",
} as const;

/** Follows Argo CD's built-in checks. Undefined for an object that has no notion of health. */
export function healthOf(live: JsonObject): Health | undefined {
  return at(live, "metadata", "deletionTimestamp")
    ? progressing("it is being deleted")
    : reportedHealth(live);
}

/** A hook that has ended keeps its outcome while it is deleted, as a Job is after its time to live. */
export function hookOutcome(live: JsonObject): "running" | "succeeded" | "failed" {
  return OUTCOMES[reportedHealth(live)?.status ?? "Healthy"];
}

/** Whether the object is a Job, Pod or Workflow that has ended. Applying it again would run nothing. */
export function hasRun(live: JsonObject): boolean {
  return ["Job", "Pod", "Workflow"].includes(`${live.kind}`) && hookOutcome(live) !== "running";
}

function reportedHealth(live: JsonObject): Health | undefined {
  const { group } = splitApiVersion(textAt(live, "apiVersion") ?? "");
  const check = own(CHECKS, `${group}/${textAt(live, "kind")}`);
  if (check) return check(live);
  return BUILT_IN_GROUP.test(group) ? undefined : customHealth(live);
}
