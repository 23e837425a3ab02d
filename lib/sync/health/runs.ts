import { at, type JsonObject, listAt, textAt } from "../../base/json.ts";
import { conditionOf, countAt, degraded, HEALTHY, type Health, progressing } from "./status.ts";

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
