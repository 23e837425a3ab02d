import { at, type JsonObject, listAt, textAt } from "../../base/json.ts";
import {
  conditionOf,
  countAt,
  degraded,
  generationOf,
  HEALTHY,
  type Health,
  progressing,
  UNOBSERVED,
} from "./status.ts";

const count = (live: JsonObject, field: string) => countAt(live, "status", field) ?? 0;
const wantedBy = (live: JsonObject) => countAt(live, "spec", "replicas") ?? 1;
const isUnobserved = (live: JsonObject) => count(live, "observedGeneration") < generationOf(live);
const updatesOnDelete = (live: JsonObject) => textAt(live, "spec", "updateStrategy", "type") === "OnDelete";

function shortOf(wanted: number, actual: number, state: string): Health | undefined {
  return actual < wanted ? progressing(`${actual} of ${wanted} pods are ${state}`) : undefined;
}

export function deploymentHealth(live: JsonObject): Health {
  if (at(live, "spec", "paused") === true) return { status: "Suspended", message: "the rollout is paused" };
  if (isUnobserved(live)) return UNOBSERVED;
  const progress = conditionOf(live, "Progressing");
  if (at(progress, "reason") === "ProgressDeadlineExceeded")
    return degraded("the rollout is stuck", progress);
  const updated = count(live, "updatedReplicas");
  const old = count(live, "replicas") - updated;
  return (
    shortOf(wantedBy(live), updated, "updated") ??
    (old > 0 ? progressing(`old pods still to stop: ${old}`) : undefined) ??
    shortOf(updated, count(live, "availableReplicas"), "available") ??
    HEALTHY
  );
}

export function statefulSetHealth(live: JsonObject): Health {
  if (isUnobserved(live)) return UNOBSERVED;
  const unready = shortOf(wantedBy(live), count(live, "readyReplicas"), "ready");
  if (unready) return unready;
  if (updatesOnDelete(live)) return HEALTHY;
  const rolling = at(live, "spec", "updateStrategy", "rollingUpdate");
  if (rolling) {
    // Pods below the partition stay at the old revision on purpose.
    const wanted = wantedBy(live) - (countAt(rolling, "partition") ?? 0);
    return shortOf(wanted, count(live, "updatedReplicas"), "updated") ?? HEALTHY;
  }
  const isRolledOut = at(live, "status", "updateRevision") === at(live, "status", "currentRevision");
  return isRolledOut ? HEALTHY : progressing("the new revision is not current yet");
}

export function daemonSetHealth(live: JsonObject): Health {
  if (isUnobserved(live)) return UNOBSERVED;
  if (updatesOnDelete(live)) return HEALTHY;
  const wanted = count(live, "desiredNumberScheduled");
  return (
    shortOf(wanted, count(live, "updatedNumberScheduled"), "updated") ??
    shortOf(wanted, count(live, "numberAvailable"), "available") ??
    HEALTHY
  );
}

export function replicaSetHealth(live: JsonObject): Health {
  if (isUnobserved(live)) return UNOBSERVED;
  const failure = conditionOf(live, "ReplicaFailure", "True");
  if (failure) return degraded("it cannot manage its pods", failure);
  return shortOf(wantedBy(live), count(live, "availableReplicas"), "available") ?? HEALTHY;
}

// Health of the kinds that can run to completion, which hooks are made of.

const UNFINISHED = progressing("it has not finished");
const STUCK_CONTAINER = /^Err|(?:Error|BackOff)$/;

export function jobHealth(live: JsonObject): Health {
  const failure = conditionOf(live, "Failed", "True");
  if (failure) return degraded("the job failed", failure);
  if (conditionOf(live, "Complete", "True")) return HEALTHY;
  if (conditionOf(live, "Suspended", "True")) return { status: "Suspended", message: "the job is suspended" };
  return UNFINISHED;
}

export function workflowHealth(live: JsonObject): Health {
  const phase = textAt(live, "status", "phase");
  if (phase === "Failed" || phase === "Error") return degraded("the workflow failed");
  return phase === "Succeeded" ? HEALTHY : UNFINISHED;
}

export function podHealth(live: JsonObject): Health {
  const containers = listAt(live, "status", "containerStatuses");
  const runsForever = (textAt(live, "spec", "restartPolicy") ?? "Always") === "Always";
  const stuck = containers
    .map((container) => at(container, "state", "waiting"))
    .find((waiting) => STUCK_CONTAINER.test(textAt(waiting, "reason") ?? ""));
  // A pod that is meant to end may still run once its image arrives, so as a hook it has not failed.
  if (stuck && runsForever) return degraded("a container cannot start", stuck);

  switch (textAt(live, "status", "phase")) {
    case "Succeeded":
      return HEALTHY;
    case "Failed":
      return podFailure(live);
    case "Unknown":
      return degraded("its node does not report on it");
    case "Running": {
      if (!runsForever) return UNFINISHED;
      if (conditionOf(live, "Ready", "True")) return HEALTHY;
      const ended = containers.map((container) => at(container, "lastState", "terminated")).find(Boolean);
      return ended
        ? degraded("a container restarted and is not ready", ended)
        : progressing("it is not ready");
    }
    default:
      return progressing("it has not started", stuck);
  }
}

function podFailure(live: JsonObject): Health {
  const ended = ["initContainerStatuses", "containerStatuses"]
    .flatMap((field) => listAt(live, "status", field))
    .map((container) => at(container, "state", "terminated"))
    .find((terminated) => countAt(terminated, "exitCode"));
  return ended
    ? degraded(`a container exited with code ${countAt(ended, "exitCode")}`, ended)
    : degraded("the pod failed", live.status);
}
