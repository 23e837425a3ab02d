import { at, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { edit, editEach, fill, inherit, isBlank } from "./fill.ts";

/** An image with the tag `latest`, or with neither tag nor digest. The server treats an unparsable name as pinned. */
const FLOATING_IMAGE = /^(?:[A-Za-z\d.-]+(?::\d+)?\/)?[a-z\d][a-z\d._/-]*(?::latest(?:@.+)?)?$/;
const MAX_INT32 = 2 ** 31 - 1;

export function completeContainer(container: JsonObject): JsonObject {
  const floats = typeof container.image === "string" && FLOATING_IMAGE.test(container.image);
  return fill(container, { imagePullPolicy: floats ? "Always" : "IfNotPresent" });
}

/** `serviceAccount` is the old name of `serviceAccountName`. Both are stored, and the new one wins. */
export function completePodSpec(spec: JsonObject): JsonObject {
  const name = isBlank(spec.serviceAccountName) ? spec.serviceAccount : spec.serviceAccountName;
  if (typeof name !== "string" || name === "" || typeof (spec.serviceAccount ?? "") !== "string") return spec;
  return { ...spec, serviceAccountName: name, serviceAccount: name };
}

export function completeVolume(volume: JsonObject): JsonObject {
  const hasSource = Object.keys(volume).some((name) => name !== "name" && volume[name] !== null);
  return hasSource ? volume : { ...volume, emptyDir: {} };
}

/** The defaults that a Pod gets, and a pod template does not. */
export function completePod(pod: JsonObject): JsonObject {
  return edit(pod, "spec", (spec) => {
    const onHost = (port: JsonObject) =>
      (port.hostPort ?? 0) === 0 ? { ...port, hostPort: port.containerPort ?? 0 } : port;
    const complete = (container: JsonObject) =>
      edit(
        spec.hostNetwork === true ? editEach(container, "ports", onHost) : container,
        "resources",
        (given) => inherit(given, "requests", given.limits),
      );
    const completed = editEach(editEach(spec, "containers", complete), "initContainers", complete);
    return fill(completed, { enableServiceLinks: true });
  });
}

/** The defaults that a Job gets, and a CronJob's template does not. */
export function completeJob(job: JsonObject): JsonObject {
  return edit(withTemplateLabels(job), "spec", (spec) =>
    fill(spec, {
      completions: isBlank(spec.parallelism) ? 1 : undefined,
      parallelism: 1,
      backoffLimit: isBlank(spec.backoffLimitPerIndex) ? 6 : MAX_INT32,
      completionMode: "NonIndexed",
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
      suspend: false,
    }),
  );
}

export function completeReplicationController(controller: JsonObject): JsonObject {
  return edit(withTemplateLabels(controller), "spec", (spec) =>
    unlessFilled(spec, "selector", at(spec, "template", "metadata", "labels")),
  );
}

function withTemplateLabels(workload: JsonObject): JsonObject {
  const labels = at(workload, "spec", "template", "metadata", "labels");
  return edit(workload, "metadata", (metadata) => unlessFilled(metadata, "labels", labels));
}

function unlessFilled(object: JsonObject, name: string, source: Json | undefined): JsonObject {
  if (!isObject(source)) return object;
  return edit(object, name, (map) => (Object.keys(map).length > 0 ? map : source));
}

export function completeStrategy(strategy: JsonObject): JsonObject {
  const typed = fill(strategy, { type: "RollingUpdate" });
  return typed.type === "RollingUpdate" ? fill(typed, { rollingUpdate: {} }) : typed;
}

/** A StatefulSet that names the type gets no `rollingUpdate`. */
export function completeStatefulSetStrategy(strategy: JsonObject): JsonObject {
  return isBlank(strategy.type) ? completeStrategy(strategy) : strategy;
}

export function completeScalingBehavior(behavior: JsonObject): JsonObject {
  const doubling = { type: "Percent", value: 100, periodSeconds: 15 };
  const policies = [{ type: "Pods", value: 4, periodSeconds: 15 }, doubling];
  const up = edit(behavior, "scaleUp", (rules) => fill(rules, { stabilizationWindowSeconds: 0, policies }));
  return edit(up, "scaleDown", (rules) => fill(rules, { policies: [doubling] }));
}
