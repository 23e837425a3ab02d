import { isObject, type JsonObject, mapValues, own, textAt, without } from "../../base/json.ts";
import { RBAC } from "./defaults.ts";
import { edit, fill, inherit, isBlank } from "./fill.ts";
import type { Schema } from "./schema.ts";
import {
  completeContainer,
  completeJob,
  completePod,
  completePodSpec,
  completeReplicationController,
  completeScalingBehavior,
  completeStatefulSetStrategy,
  completeStrategy,
  completeVolume,
} from "./workloads.ts";

/**
 * The defaults that depend on a struct's other fields, by type. Each function takes the struct as written, before zeros
 * are dropped and constant defaults are filled in. Each is idempotent. Stored claims refer to these functions by their
 * keys.
 */
export const COMPLETIONS: Readonly<Record<string, (struct: JsonObject) => JsonObject>> = {
  "apiextensions.v1.CustomResourceDefinitionNames": completeNames,
  "apps.v1.DaemonSetUpdateStrategy": completeStrategy,
  "apps.v1.DeploymentStrategy": completeStrategy,
  "apps.v1.StatefulSetUpdateStrategy": completeStatefulSetStrategy,
  "autoscaling.v2.HorizontalPodAutoscalerBehavior": completeScalingBehavior,
  "batch.v1.Job": completeJob,
  "core.v1.Container": completeContainer,
  "core.v1.EphemeralContainer": completeContainer,
  "core.v1.LimitRangeItem": completeLimits,
  "core.v1.Namespace": labelNamespace,
  "core.v1.Pod": completePod,
  "core.v1.PodSpec": completePodSpec,
  "core.v1.ReplicationController": completeReplicationController,
  "core.v1.Secret": foldStringData,
  "core.v1.ServicePort": completeServicePort,
  "core.v1.ServiceSpec": completeService,
  "core.v1.Volume": completeVolume,
  "networking.v1.NetworkPolicySpec": completeNetworkPolicy,
  "rbac.v1.Subject": completeSubject,
  "resource.v1.DeviceSubRequest": completeDeviceRequest,
  "resource.v1.ExactDeviceRequest": completeDeviceRequest,
};

export function completed(struct: JsonObject, { completion }: Schema): JsonObject {
  return completion === undefined ? struct : (own(COMPLETIONS, completion)?.(struct) ?? struct);
}

function completeNames(names: JsonObject): JsonObject {
  const kind = textAt(names, "kind");
  return kind ? fill(names, { singular: kind.toLowerCase(), listKind: `${kind}List` }) : names;
}

function completeLimits(item: JsonObject): JsonObject {
  if (item.type !== "Container") return item;
  const limited = inherit(item, "default", item.max);
  return inherit(inherit(limited, "defaultRequest", limited.default), "defaultRequest", item.min);
}

function labelNamespace(namespace: JsonObject): JsonObject {
  const name = textAt(namespace, "metadata", "name");
  if (!name) return namespace;
  return edit(namespace, "metadata", (metadata) =>
    edit(metadata, "labels", (labels) => ({ ...labels, "kubernetes.io/metadata.name": name })),
  );
}

function foldStringData(secret: JsonObject): JsonObject {
  const { stringData } = secret;
  const data = secret.data ?? {};
  if (!isObject(stringData) || !isObject(data)) return secret;
  const encoded = mapValues(stringData, (text) =>
    typeof text === "string" ? Buffer.from(text).toString("base64") : text,
  );
  return { ...without(secret, ["stringData"]), data: { ...data, ...encoded } };
}

function completeServicePort(port: JsonObject): JsonObject {
  const isUnset = !port.targetPort && port.targetPort !== false;
  return isUnset ? { ...port, targetPort: port.port ?? 0 } : port;
}

function completeService(given: JsonObject): JsonObject {
  const spec = fill(given, { type: "ClusterIP", sessionAffinity: "None" });
  const { type, sessionAffinity } = spec;
  const isExposed =
    type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && !isBlank(spec.externalIPs));
  const filled = fill(spec, {
    allocateLoadBalancerNodePorts: type === "LoadBalancer" ? true : undefined,
    externalTrafficPolicy: isExposed ? "Cluster" : undefined,
    internalTrafficPolicy: "Cluster",
    sessionAffinityConfig: {},
  });
  return without(filled, [
    ...(type === "ExternalName" ? ["internalTrafficPolicy"] : []),
    ...(sessionAffinity === "ClientIP" ? [] : ["sessionAffinityConfig"]),
  ]);
}

function completeNetworkPolicy(spec: JsonObject): JsonObject {
  return fill(spec, { policyTypes: isBlank(spec.egress) ? ["Ingress"] : ["Ingress", "Egress"] });
}

function completeSubject(subject: JsonObject): JsonObject {
  return subject.kind === "User" || subject.kind === "Group" ? fill(subject, { apiGroup: RBAC }) : subject;
}

function completeDeviceRequest(request: JsonObject): JsonObject {
  return request.allocationMode === "All" || (request.count ?? 0) !== 0 ? request : { ...request, count: 1 };
}
