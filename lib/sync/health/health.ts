import { at, type JsonObject, listAt, own, textAt } from "../../base/json.ts";
import { splitApiVersion } from "../../kube/manifest.ts";
import { runsToAnEnd } from "../../kube/runs.ts";
import { autoscalerHealth } from "./autoscaler.ts";
import { customHealth } from "./custom.ts";
import { rolloutHealth } from "./rollout.ts";
import { BEING_DELETED, conditionOf, degraded, HEALTHY, type Health, progressing } from "./status.ts";
import {
  daemonSetHealth,
  deploymentHealth,
  jobHealth,
  podHealth,
  replicaSetHealth,
  statefulSetHealth,
  workflowHealth,
} from "./workloads.ts";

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
  "argoproj.io/Rollout": rolloutHealth,
  "argoproj.io/Workflow": workflowHealth,
  "autoscaling/HorizontalPodAutoscaler": autoscalerHealth,
  "batch/Job": jobHealth,
  "networking.k8s.io/Ingress": ingressHealth,
};

/** Built-in kinds skip the generic check: a Node or PodDisruptionBudget would look like a custom resource with health. */
const BUILT_IN_GROUP = /^[^.]*(?:\.k8s\.io)?$/;

/** Whether the object is a Job, Pod or Workflow that has ended. Applying it again would run nothing. */
export function hasRun(live: JsonObject): boolean {
  const status =
    runsToAnEnd({ apiVersion: `${live.apiVersion}`, kind: `${live.kind}` }) &&
    (builtInHealth(live)?.status ?? "Healthy");
  return status === "Healthy" || status === "Degraded";
}

/** Whether the API server serves the kind that this CRD defines. */
export function isServed(definition: JsonObject): boolean {
  return !at(definition, "metadata", "deletionTimestamp") && definitionHealth(definition) === HEALTHY;
}

/** Follows Argo CD's built-in checks. Undefined for an object that has no notion of health. */
export function builtInHealth(live: JsonObject): Health | undefined {
  const { group } = splitApiVersion(textAt(live, "apiVersion") ?? "");
  const check = own(CHECKS, `${group}/${textAt(live, "kind")}`);
  if (check) return check(live);
  return BUILT_IN_GROUP.test(group) ? undefined : customHealth(live);
}

// Health of the kinds that wait for a controller to provide something, such as a volume or an address.

function namespaceHealth(live: JsonObject): Health {
  return textAt(live, "status", "phase") === "Terminating" ? BEING_DELETED : HEALTHY;
}

function claimHealth(live: JsonObject): Health {
  const phase = textAt(live, "status", "phase");
  if (phase === "Lost") return degraded("its volume is lost");
  return phase === "Bound" ? HEALTHY : progressing("it is not bound to a volume");
}

function ingressHealth(live: JsonObject): Health {
  const hasAddress = listAt(live, "status", "loadBalancer", "ingress").length > 0;
  return hasAddress ? HEALTHY : progressing("its load balancer has no address");
}

function serviceHealth(live: JsonObject): Health {
  return textAt(live, "spec", "type") === "LoadBalancer" ? ingressHealth(live) : HEALTHY;
}

function apiServiceHealth(live: JsonObject): Health {
  if (conditionOf(live, "Available", "True")) return HEALTHY;
  return progressing("it is not available", conditionOf(live, "Available"));
}

function definitionHealth(live: JsonObject): Health {
  const clash = conditionOf(live, "NamesAccepted", "False");
  if (clash) return degraded("its names are not accepted", clash);
  if (!conditionOf(live, "Established", "True"))
    return progressing("it is not established", conditionOf(live, "Established"));
  const violation = conditionOf(live, "NonStructuralSchema", "True");
  return violation ? degraded("its schema is not structural", violation) : HEALTHY;
}
