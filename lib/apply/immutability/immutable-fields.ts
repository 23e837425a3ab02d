import { at, type Json } from "../../base/json.ts";
import { isUnknown } from "../difference/unknown.ts";
import { hasAddress, hasHealthCheck, isBalanced } from "../update/service.ts";
import {
  addsNoGate,
  followsParallelism,
  isBound,
  isGated,
  isLowered,
  isResizable,
  isUnstartedJob,
  keepsPrimary,
  keepsScopes,
  keepsStoredVersions,
  keepsTolerations,
  narrowsAffinity,
  rivalsOfEmptyDir,
} from "./conditions.ts";
import type { ChangedLeaf, FieldRule, ObjectUpdate } from "./rules.ts";

const under = (parent: string, fields: string) => fields.split(" ").map((field) => `${parent}.${field}`);
const spec = (fields: string) => under("spec", fields);
const wasSet =
  (...path: string[]) =>
  ({ before }: ObjectUpdate) =>
    at(before, ...path) !== undefined;
const onBothSides =
  (test: (spec: Json | undefined) => boolean) =>
  ({ before, after }: ObjectUpdate) =>
    test(before.spec) && test(after.spec);
const isAddition = ({ old }: ChangedLeaf) => old === undefined;
const keepsAddress = onBothSides(hasAddress);

const SELECTOR: FieldRule = { paths: spec("selector") };
const ROLE: FieldRule = { paths: ["roleRef"] };
const FROZEN: FieldRule = {
  paths: ["data", "binaryData", "stringData", "immutable"],
  when: ({ before }) => before.immutable === true,
  reason: "the object is marked immutable",
};

const leftoverRollingUpdate = (strategy: string): FieldRule => ({
  paths: spec(`${strategy}.type`),
  when: ({ before, after }) =>
    at(isUnknown(at(after, "spec", strategy)) ? before : after, "spec", strategy, "rollingUpdate") !==
    undefined,
  accepts: ({ next }) => next === "RollingUpdate",
  reason: "the defaulted rollingUpdate stays, and this type forbids it",
  remedy: `first set spec.${strategy}.type and null its rollingUpdate in one merge patch (kubectl patch --type merge)`,
});

function leftoverEmptyDir(template: string): FieldRule {
  const volumes = `${template}.spec.volumes`.split(".");
  return {
    paths: [volumes.join(".")],
    when: (update) => rivalsOfEmptyDir(update, volumes).length > 0,
    accepts: ({ path }, update) =>
      !rivalsOfEmptyDir(update, volumes).includes(path[volumes.length + 1] ?? ""),
    reason: "the defaulted emptyDir stays, and a volume can have only one source",
    remedy: "give the volume another name",
  };
}
const EMPTY_DIR = leftoverEmptyDir("spec.template");

/** What Kubernetes 1.34 refuses to update, by `groupKind`. */
export const IMMUTABLE_FIELDS: Readonly<Record<string, readonly FieldRule[]>> = {
  "/ConfigMap": [FROZEN],
  "/Secret": [FROZEN, { paths: ["type"] }],
  "/Service": [
    { paths: spec("clusterIP"), when: keepsAddress },
    { paths: spec("clusterIPs"), when: keepsAddress, accepts: keepsPrimary },
    {
      paths: spec("ipFamilies"),
      when: (update) => keepsAddress(update) && at(update.after, "spec", "clusterIP") !== "None",
      accepts: keepsPrimary,
    },
    {
      paths: spec("type"),
      when: ({ after }) => at(after, "spec", "clusterIP") === "None",
      accepts: ({ next }) => next !== "NodePort" && next !== "LoadBalancer",
      reason: "a headless Service stays headless",
    },
    { paths: spec("healthCheckNodePort"), when: onBothSides(hasHealthCheck) },
    {
      paths: spec("loadBalancerClass"),
      when: onBothSides(isBalanced),
      accepts: (_, { after }) => (isUnknown(at(after, "spec", "type")) ? undefined : false),
    },
  ],
  "apps/Deployment": [SELECTOR, leftoverRollingUpdate("strategy"), EMPTY_DIR],
  "apps/DaemonSet": [SELECTOR, EMPTY_DIR],
  "apps/ReplicaSet": [SELECTOR, EMPTY_DIR],
  "/ReplicationController": [EMPTY_DIR],
  "/PodTemplate": [leftoverEmptyDir("template")],
  "batch/CronJob": [leftoverEmptyDir("spec.jobTemplate.spec.template")],
  "apps/StatefulSet": [
    { paths: spec("selector serviceName podManagementPolicy volumeClaimTemplates") },
    leftoverRollingUpdate("updateStrategy"),
    EMPTY_DIR,
  ],
  "apps/ControllerRevision": [{ paths: ["data"] }],
  "batch/Job": [
    {
      paths: [
        ...under("spec.template.metadata", "labels annotations"),
        ...under("spec.template.spec", "nodeSelector affinity.nodeAffinity tolerations schedulingGates"),
      ],
      when: isUnstartedJob,
      accepts: true,
    },
    // An empty `affinity` can be added or removed too.
    {
      paths: spec("template.spec.affinity"),
      when: isUnstartedJob,
      accepts: ({ path }) => path.at(-1) === "affinity",
    },
    {
      paths: spec("completions"),
      when: ({ before }) => at(before, "spec", "completionMode") === "Indexed",
      accepts: followsParallelism,
      reason: "it can change only together with parallelism",
    },
    { paths: spec("template selector completions completionMode managedBy") },
    { paths: spec("podFailurePolicy successPolicy backoffLimitPerIndex") },
  ],
  "/Pod": [
    { paths: spec("containers.*.image initContainers.*.image"), accepts: true },
    { paths: spec("tolerations"), accepts: keepsTolerations, reason: "tolerations can only be added" },
    { paths: spec("activeDeadlineSeconds"), accepts: isLowered, reason: "it can only be set or lowered" },
    { paths: spec("schedulingGates"), accepts: addsNoGate, reason: "gates can only be removed" },
    { paths: spec("nodeSelector"), when: isGated, accepts: isAddition, reason: "it can only be added to" },
    {
      paths: spec("affinity.nodeAffinity"),
      when: isGated,
      accepts: narrowsAffinity,
      reason: "it can only narrow",
    },
    { paths: ["spec"] },
  ],
  "/PersistentVolumeClaim": [
    {
      paths: spec("resources.requests.storage"),
      accepts: isResizable,
      reason: "a claim can only grow, once bound, and if its class allows expansion",
    },
    {
      paths: spec("volumeAttributesClassName"),
      accepts: (_, update) => isBound(update),
      reason: "immutable until the claim is bound",
    },
    { paths: spec("storageClassName"), when: wasSet("spec", "storageClassName") },
    { paths: spec("volumeName"), when: wasSet("spec", "volumeName") },
    { paths: spec("storageClassName volumeName"), accepts: true },
    { paths: ["spec"] },
  ],
  "/PersistentVolume": [
    { paths: spec("nodeAffinity"), when: wasSet("spec", "nodeAffinity"), reason: "immutable once set" },
    {
      paths: spec("csi.controllerExpandSecretRef"),
      when: wasSet("spec", "csi", "controllerExpandSecretRef"),
    },
    {
      paths: spec("volumeAttributesClassName"),
      accepts: ({ next }) => next !== undefined,
      reason: "it cannot be unset",
    },
    { paths: spec("capacity accessModes persistentVolumeReclaimPolicy storageClassName"), accepts: true },
    { paths: spec("claimRef mountOptions nodeAffinity csi.controllerExpandSecretRef"), accepts: true },
    { paths: ["spec"] },
  ],
  "/ResourceQuota": [{ paths: spec("scopes"), accepts: keepsScopes }],
  "rbac.authorization.k8s.io/RoleBinding": [ROLE],
  "rbac.authorization.k8s.io/ClusterRoleBinding": [ROLE],
  "apiextensions.k8s.io/CustomResourceDefinition": [
    { paths: spec("scope names.kind") },
    {
      paths: spec("versions.*.name"),
      accepts: keepsStoredVersions,
      reason: "a version that objects are stored in cannot be dropped",
      remedy: "first migrate the stored objects, and take the version out of status.storedVersions",
    },
  ],
  "storage.k8s.io/StorageClass": [
    { paths: ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"] },
  ],
  "storage.k8s.io/CSIDriver": [{ paths: spec("attachRequired volumeLifecycleModes") }],
  "storage.k8s.io/CSIStorageCapacity": [{ paths: ["nodeTopology", "storageClassName"] }],
  "storage.k8s.io/VolumeAttachment": [{ paths: ["spec"] }],
  "storage.k8s.io/VolumeAttributesClass": [{ paths: ["driverName", "parameters"] }],
  "scheduling.k8s.io/PriorityClass": [{ paths: ["value", "preemptionPolicy"] }],
  "node.k8s.io/RuntimeClass": [{ paths: ["handler"] }],
  "networking.k8s.io/IngressClass": [{ paths: spec("controller") }],
  "discovery.k8s.io/EndpointSlice": [{ paths: ["addressType"] }],
  "resource.k8s.io/ResourceClaim": [{ paths: ["spec"] }],
  "resource.k8s.io/ResourceClaimTemplate": [{ paths: ["spec"] }],
};
