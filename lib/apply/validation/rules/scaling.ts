import type { Field } from "./field.ts";
import { checkSelector } from "./labels.ts";
import { checkCountOrPercent } from "./values.ts";

/** The field that describes a metric of each type. */
const METRIC_SOURCES = {
  Resource: "resource",
  ContainerResource: "containerResource",
  Pods: "pods",
  Object: "object",
  External: "external",
};

export function checkAutoscaler(autoscaler: Field): void {
  const spec = autoscaler.at("spec");
  for (const name of ["kind", "name"]) spec.at("scaleTargetRef", name).required();
  const most = spec.at("maxReplicas").required().atLeast(1);
  const least = spec.at("minReplicas");
  const metrics = spec.at("metrics");
  const mayScaleToZero =
    !metrics.isKnown ||
    metrics.items.some((metric) => /^(?:Object|External)$/.test(metric.at("type").text ?? ""));
  if (least.number === 0 && mayScaleToZero)
    least.report("may be 0 only with the feature gate HPAScaleToZero", "doubtful");
  else least.atLeast(1);
  if (most.number && most.number < (least.number ?? 1)) most.report("must not be below minReplicas");

  if (autoscaler.at("apiVersion").text === "autoscaling/v1")
    return void spec.at("targetCPUUtilizationPercentage").atLeast(1);
  metrics.each(checkMetric);
  for (const direction of ["scaleUp", "scaleDown"]) spec.at("behavior", direction).check(checkScalingRules);
}

function checkMetric(metric: Field): void {
  const type = metric
    .at("type")
    .required()
    .oneOf(...Object.keys(METRIC_SOURCES)).text;
  metric.atMostOneOf(...Object.values(METRIC_SOURCES));
  const name = Object.entries(METRIC_SOURCES).find(([each]) => each === type)?.[1];
  if (!name) return;
  metric
    .at(name)
    .required()
    .check((source) => {
      const isResource = type === "Resource" || type === "ContainerResource";
      (isResource ? source.at("name") : source.at("metric", "name")).required();
      const target = source.at("target").required();
      if (!target.isSet) return;
      target.at("type").required().oneOf("Utilization", "Value", "AverageValue");
      target.at("averageUtilization").atLeast(1);
      if (isResource) target.exactlyOneOf("averageUtilization", "averageValue");
      if (type === "Pods") target.at("averageValue").required();
      if (type === "External") target.exactlyOneOf("value", "averageValue");
    });
}

function checkScalingRules(rules: Field): void {
  rules.at("stabilizationWindowSeconds").between(0, 3600);
  rules.at("selectPolicy").oneOf("Max", "Min", "Disabled");
  rules.at("policies").each((policy) => {
    policy.at("type").required().oneOf("Pods", "Percent");
    policy.at("value").required().atLeast(1);
    policy.at("periodSeconds").required().between(1, 1800);
  });
}

export function checkDisruptionBudget(budget: Field): void {
  const spec = budget.at("spec");
  spec.atMostOneOf("minAvailable", "maxUnavailable");
  for (const name of ["minAvailable", "maxUnavailable"]) checkCountOrPercent(spec.at(name));
  checkSelector(spec.at("selector"));
  spec.at("unhealthyPodEvictionPolicy").oneOf("IfHealthyBudget", "AlwaysAllow");
}
