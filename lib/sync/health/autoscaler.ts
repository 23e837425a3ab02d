import { unlessFailing } from "../../base/failure.ts";
import { at, type Json, type JsonObject, listAt, textAt } from "../../base/json.ts";
import { annotation } from "../../kube/manifest.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import { degraded, HEALTHY, type Health, progressing } from "./status.ts";

/** Where `autoscaling/v1`, whose status has no conditions, shows them. */
const CONDITIONS_ANNOTATION = "autoscaling.alpha.kubernetes.io/conditions";

const FAULTS = [
  "AbleToScale/FailedGetScale",
  "AbleToScale/FailedUpdateScale",
  "ScalingActive/FailedGetResourceMetric",
  "ScalingActive/InvalidSelector",
];

/** As in Argo CD, the first decisive condition wins. So missing metrics of new pods do not fail a sync. */
export function autoscalerHealth(live: JsonObject): Health {
  for (const condition of conditionsOf(live)) {
    const type = textAt(condition, "type");
    if (FAULTS.includes(`${type}/${textAt(condition, "reason")}`))
      return degraded("it cannot scale", condition);
    if ((type === "AbleToScale" || type === "ScalingLimited") && at(condition, "status") === "True")
      return HEALTHY;
  }
  return progressing("it is not scaling yet");
}

function conditionsOf(live: JsonObject): readonly Json[] {
  if (live.apiVersion !== "autoscaling/v1") return listAt(live, "status", "conditions");
  const text = annotation(live, CONDITIONS_ANNOTATION) ?? "[]";
  return listAt(unlessFailing(() => readJson(text, CONDITIONS_ANNOTATION)));
}
