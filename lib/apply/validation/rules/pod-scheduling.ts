import type { Field } from "./field.ts";
import { checkLabels, checkSelector, checkTerm } from "./labels.ts";
import { LABEL_KEY, LABEL_VALUE } from "./values.ts";

const REQUIRED_TERMS = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED_TERMS = "preferredDuringSchedulingIgnoredDuringExecution";

/** The parts of a pod spec that choose its node. */
export function checkScheduling(spec: Field): void {
  checkLabels(spec.at("nodeSelector"));
  spec.at("tolerations").each(checkToleration);
  spec.at("affinity", "nodeAffinity").check(checkNodeAffinity);
  for (const name of ["podAffinity", "podAntiAffinity"]) spec.at("affinity", name).check(checkPodAffinity);
  spec.at("topologySpreadConstraints").each((constraint) => {
    constraint.at("maxSkew").required().atLeast(1);
    constraint.at("topologyKey").required();
    constraint.at("whenUnsatisfiable").required().oneOf("DoNotSchedule", "ScheduleAnyway");
    checkSelector(constraint.at("labelSelector"));
  });
}

function checkToleration(toleration: Field): void {
  const operator = toleration.at("operator").textOr("Equal");
  // Lt and Gt came with Kubernetes 1.35, behind a feature gate.
  if (operator !== "Lt" && operator !== "Gt") toleration.at("operator").oneOf("Equal", "Exists");
  toleration.at("key").matches(LABEL_KEY);
  if (operator === "Exists") toleration.at("value").forbidden("with the operator Exists");
  if (operator === "Equal") {
    toleration.at("value").matches(LABEL_VALUE);
    if (toleration.at("key").isAbsent)
      toleration.at("operator").report("must be Exists in a toleration without a key");
  }
  const effect = toleration.at("effect").oneOf("NoSchedule", "PreferNoSchedule", "NoExecute");
  if (!effect.isUnknown && effect.text !== "NoExecute")
    toleration.at("tolerationSeconds").forbidden("unless the effect is NoExecute");
}

function checkNodeAffinity(affinity: Field): void {
  affinity
    .at(REQUIRED_TERMS)
    .check((selector) => selector.at("nodeSelectorTerms").required().each(checkNodeTerm));
  affinity.at(PREFERRED_TERMS).each((weighted) => {
    weighted.at("weight").required().between(1, 100);
    checkNodeTerm(weighted.at("preference"));
  });
}

function checkNodeTerm(term: Field): void {
  term.at("matchExpressions").each((expression) => {
    expression.at("operator").required().oneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt");
    checkTerm(expression);
  });
}

function checkPodAffinity(affinity: Field): void {
  affinity.at(REQUIRED_TERMS).each(checkPodTerm);
  affinity.at(PREFERRED_TERMS).each((weighted) => {
    weighted.at("weight").required().between(1, 100);
    checkPodTerm(weighted.at("podAffinityTerm"));
  });
}

function checkPodTerm(term: Field): void {
  term.at("topologyKey").required().matches(LABEL_KEY);
  checkSelector(term.at("labelSelector"));
}
