import { type JsonObject, own } from "../../../base/json.ts";
import type { Kind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { fieldSchema } from "../../../kube/schema/schema.ts";
import { checkConfigMap, checkSecret } from "./config.ts";
import { checkCustomValues } from "./custom.ts";
import { type Fault, Field } from "./field.ts";
import { checkCronJob, checkJob } from "./jobs.ts";
import { checkMetadata } from "./metadata.ts";
import { checkIngress, checkNetworkPolicy } from "./network.ts";
import { checkPod } from "./pod.ts";
import { checkBinding, checkRole } from "./rbac.ts";
import { checkAutoscaler, checkDisruptionBudget } from "./scaling.ts";
import { checkService } from "./service.ts";
import { checkClaimSpec, checkPersistentVolume, checkStorageClass } from "./storage.ts";
import { checkDaemonSet, checkDeployment, checkReplicaSet, checkStatefulSet } from "./workloads.ts";

type Rule = (object: Field, before: JsonObject | undefined) => void;

/** By the name of a built-in kind. */
const RULES: Readonly<Record<string, Rule>> = {
  ClusterRole: checkRole,
  ClusterRoleBinding: checkBinding,
  ConfigMap: checkConfigMap,
  CronJob: checkCronJob,
  DaemonSet: checkDaemonSet,
  Deployment: checkDeployment,
  HorizontalPodAutoscaler: checkAutoscaler,
  Ingress: checkIngress,
  Job: checkJob,
  NetworkPolicy: checkNetworkPolicy,
  PersistentVolume: checkPersistentVolume,
  PersistentVolumeClaim: (claim) => checkClaimSpec(claim.at("spec")),
  Pod: checkPod,
  PodDisruptionBudget: checkDisruptionBudget,
  ReplicaSet: checkReplicaSet,
  Role: checkRole,
  RoleBinding: checkBinding,
  Secret: checkSecret,
  Service: checkService,
  StatefulSet: checkStatefulSet,
  StorageClass: checkStorageClass,
};

/** What the API server's validation finds in a manifest, beyond types. `before` is what the write changes, if anything. */
export function faultsIn(manifest: Manifest, kind: Kind, before?: JsonObject): Fault[] {
  const faults: Fault[] = [];
  const object = new Field(manifest, faults);
  checkMetadata(object.at("metadata"), manifest, kind);
  if (kind.origin === "built-in") own(RULES, manifest.kind)?.(object, before);
  if (kind.origin === "crd") {
    const written = object.keys.filter((key) => !(key === "status" && kind.statusSubresource));
    for (const key of written) checkCustomValues(object.at(key), fieldSchema(kind.schema, key));
  }
  return faults;
}
