import { at, type JsonObject, listAt, textAt } from "../../base/json.ts";
import { annotation } from "../../kube/manifest.ts";
import {
  conditionOf,
  countAt,
  degraded,
  generationOf,
  HEALTHY,
  type Health,
  progressing,
  UNOBSERVED,
  UNREPORTED,
} from "./status.ts";

const WORKLOAD_GENERATION = "rollout.argoproj.io/workload-generation";
const FAILURES = ["RolloutAborted", "ProgressDeadlineExceeded"];

/** The health of Argo Rollouts' Rollout. */
export function rolloutHealth(live: JsonObject): Health {
  if (at(live, "status", "observedGeneration") === undefined) return UNREPORTED;
  if (!isObserved(live)) return UNOBSERVED;
  switch (textAt(live, "status", "phase") ?? inferPhase(live)) {
    case "Healthy":
      return HEALTHY;
    case "Paused":
      return { status: "Suspended", message: "the rollout is paused" };
    case "Degraded":
      return degraded("the rollout failed", failureOf(live));
    default:
      return progressing("the rollout has not finished");
  }
}

/** The controller writes generations as text. Before version 0.10 it wrote a hash, which tells nothing. */
function isObserved(live: JsonObject): boolean {
  if (Number(at(live, "status", "observedGeneration")) < generationOf(live)) return false;
  // With `workloadRef`, the pod template is in a Deployment, which has a generation of its own.
  const workload = at(live, "spec", "workloadRef") && annotation(live, WORKLOAD_GENERATION);
  return !workload || workload === textAt(live, "status", "workloadObservedGeneration");
}

function failureOf(live: JsonObject) {
  const progress = conditionOf(live, "Progressing");
  const isStopped = FAILURES.includes(textAt(progress, "reason") ?? "");
  return conditionOf(live, "InvalidSpec", "True") ?? (isStopped ? progress : undefined);
}

/** Before version 1.0 the controller wrote no phase. */
function inferPhase(live: JsonObject): string {
  if (failureOf(live)) return "Degraded";
  if (at(live, "spec", "paused") || listAt(live, "status", "pauseConditions").length > 0) return "Paused";
  const count = (field: string) => countAt(live, "status", field) ?? 0;
  const updated = count("updatedReplicas");
  const hasPods =
    updated >= (countAt(live, "spec", "replicas") ?? 1) && count("availableReplicas") >= updated;
  const current = textAt(live, "status", "currentPodHash");
  const isCurrent = (...path: string[]) => !!current && textAt(live, "status", ...path) === current;
  const isPromoted = at(live, "spec", "strategy", "blueGreen")
    ? isCurrent("blueGreen", "activeSelector") && (isCurrent("stableRS") || !at(live, "status", "stableRS"))
    : count("replicas") <= updated && (isCurrent("stableRS") || isCurrent("canary", "stableRS"));
  return hasPods && isPromoted ? "Healthy" : "Progressing";
}
