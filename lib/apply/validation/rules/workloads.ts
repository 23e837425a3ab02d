import type { Field } from "./field.ts";
import { checkSelected, checkSelector } from "./labels.ts";
import { checkPodTemplate } from "./pod.ts";
import { checkClaimSpec } from "./storage.ts";
import { checkCountOrPercent, DNS_LABEL } from "./values.ts";

const DEFAULT_PROGRESS_DEADLINE = 600;

export function checkReplicaSet(set: Field): void {
  checkWorkload(set.at("spec"));
}

export function checkDeployment(deployment: Field): void {
  const spec = deployment.at("spec");
  checkWorkload(spec);
  spec.at("revisionHistoryLimit").atLeast(0);

  const type = spec.at("strategy", "type").oneOf("RollingUpdate", "Recreate");
  const rolling = spec.at("strategy", "rollingUpdate");
  if (type.text === "Recreate") rolling.forbidden("with the type Recreate");
  const unavailable = checkCountOrPercent(rolling.at("maxUnavailable"));
  const surge = checkCountOrPercent(rolling.at("maxSurge"), { mayExceedAll: true });
  if (unavailable === 0 && surge === 0)
    rolling.at("maxUnavailable").report("must not be 0 when maxSurge is 0");

  const deadline = spec.at("progressDeadlineSeconds");
  const seconds = deadline.isAbsent ? DEFAULT_PROGRESS_DEADLINE : deadline.number;
  if (seconds !== undefined && seconds <= (spec.at("minReadySeconds").number ?? 0))
    deadline.report(
      `must be above minReadySeconds (the defaults are ${DEFAULT_PROGRESS_DEADLINE} and 0)`,
      deadline.isAbsent ? "missing" : "invalid",
    );
}

export function checkStatefulSet(set: Field): void {
  const spec = set.at("spec");
  const claimTemplates = spec.at("volumeClaimTemplates");
  checkWorkload(spec, claimTemplates);
  claimTemplates.each((claim) => checkClaimSpec(claim.at("spec")));
  spec.at("serviceName").matches(DNS_LABEL);
  spec.at("podManagementPolicy").oneOf("OrderedReady", "Parallel");
  for (const name of ["whenDeleted", "whenScaled"])
    spec.at("persistentVolumeClaimRetentionPolicy", name).oneOf("Retain", "Delete");

  const type = spec.at("updateStrategy", "type").oneOf("RollingUpdate", "OnDelete");
  const rolling = spec.at("updateStrategy", "rollingUpdate");
  if (type.text === "OnDelete") rolling.forbidden("with the type OnDelete");
  rolling.at("partition").atLeast(0);
}

export function checkDaemonSet(set: Field): void {
  const spec = set.at("spec");
  checkWorkload(spec);
  spec.at("revisionHistoryLimit").atLeast(0);
  const type = spec.at("updateStrategy", "type").oneOf("RollingUpdate", "OnDelete");
  if (type.textOr("RollingUpdate") !== "RollingUpdate") return;

  const rolling = spec.at("updateStrategy", "rollingUpdate");
  const countOr = (name: string, fallback: number) =>
    rolling.at(name).isAbsent ? fallback : checkCountOrPercent(rolling.at(name));
  const unavailable = countOr("maxUnavailable", 1);
  const surge = countOr("maxSurge", 0);
  if (unavailable !== undefined && surge !== undefined && (unavailable === 0) === (surge === 0))
    rolling.report("needs exactly one of maxUnavailable and maxSurge to be 0 (the defaults are 1 and 0)");
}

function checkWorkload(spec: Field, claimTemplates?: Field): void {
  const selector = spec.at("selector").required();
  const template = spec.at("template");
  const labels = selector.at("matchLabels");
  if (
    selector.isSet &&
    labels.isKnown &&
    labels.keys.length === 0 &&
    selector.at("matchExpressions").isAbsent
  )
    selector.report("needs matchLabels or matchExpressions");
  checkSelector(selector);
  checkSelected(template.at("metadata", "labels"), selector);

  checkPodTemplate(template, { claimTemplates });
  template.at("spec", "restartPolicy").oneOf("Always");
  template.at("spec", "activeDeadlineSeconds").forbidden("in a workload whose Pods keep running");
  spec.at("minReadySeconds").atLeast(0);
  spec.at("replicas").atLeast(0);
}
