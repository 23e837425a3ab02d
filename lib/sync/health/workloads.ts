import { at, type JsonObject, textAt } from "../../base/json.ts";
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
