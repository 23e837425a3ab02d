// Which releases of Kubernetes serve each of its own kinds, in which API version.

import { typeName } from "./catalog.ts";
import { splitApiVersion } from "./manifest.ts";
import { BUILTIN_KINDS } from "./schema/builtin-schemas.generated.ts";

/** The minor number of the newest release that this file knows of. */
export const NEWEST_RELEASE = 36;

export type ApiHistory = {
  readonly apiVersion: string;
  readonly kind: string;
  /** The minor number of the first release that has it. Zero stands for any release up to 1.16. */
  readonly since: number;
  /** The minor number of the first release that no longer has it. */
  readonly removed?: number;
  /** Only a cluster whose operator has turned it on serves it. */
  readonly isOptional?: boolean;
};

type Row = readonly [kinds: string, since: number, removed?: number];

const WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";
const VALIDATING = "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding";
const MUTATING = "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding";
const FLOW = "FlowSchema PriorityLevelConfiguration";
const RBAC = "ClusterRole ClusterRoleBinding Role RoleBinding";
const DEVICES = "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice";

/** Leaves out what has built-in schemas and was there in 1.16, and recent alpha versions. */
// biome-ignore format: one API version to a line
const ROWS: Readonly<Record<string, readonly Row[]>> = {
  "admissionregistration.k8s.io/v1": [[VALIDATING, 30], [MUTATING, 36]],
  "admissionregistration.k8s.io/v1beta1": [[WEBHOOKS, 0, 22], [VALIDATING, 28, 34], [MUTATING, 34]],
  "apiextensions.k8s.io/v1beta1": [["CustomResourceDefinition", 0, 22]],
  "apiregistration.k8s.io/v1beta1": [["APIService", 0, 22]],
  "apps/v1beta1": [["ControllerRevision Deployment StatefulSet", 0, 16]],
  "apps/v1beta2": [["ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", 0, 16]],
  "autoscaling/v2": [["HorizontalPodAutoscaler", 23]],
  "autoscaling/v2beta1": [["HorizontalPodAutoscaler", 0, 25]],
  "autoscaling/v2beta2": [["HorizontalPodAutoscaler", 0, 26]],
  "batch/v1": [["CronJob", 21]],
  "batch/v1beta1": [["CronJob", 0, 25]],
  "batch/v2alpha1": [["CronJob", 0, 21]],
  "certificates.k8s.io/v1": [["CertificateSigningRequest", 19]],
  "certificates.k8s.io/v1beta1": [["CertificateSigningRequest", 0, 22], ["ClusterTrustBundle", 33], ["PodCertificateRequest", 35]],
  "coordination.k8s.io/v1beta1": [["Lease", 0, 22], ["LeaseCandidate", 33]],
  "discovery.k8s.io/v1": [["EndpointSlice", 21]],
  "discovery.k8s.io/v1beta1": [["EndpointSlice", 17, 25]],
  "events.k8s.io/v1": [["Event", 19]],
  "events.k8s.io/v1beta1": [["Event", 0, 25]],
  "extensions/v1beta1": [["DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet", 0, 16], ["Ingress", 0, 22]],
  "flowcontrol.apiserver.k8s.io/v1": [[FLOW, 29]],
  "flowcontrol.apiserver.k8s.io/v1beta1": [[FLOW, 20, 26]],
  "flowcontrol.apiserver.k8s.io/v1beta2": [[FLOW, 23, 29]],
  "flowcontrol.apiserver.k8s.io/v1beta3": [[FLOW, 26, 32]],
  "networking.k8s.io/v1": [["Ingress IngressClass", 19], ["IPAddress ServiceCIDR", 33]],
  "networking.k8s.io/v1beta1": [["Ingress", 0, 22], ["IngressClass", 18, 22], ["IPAddress ServiceCIDR", 31]],
  "node.k8s.io/v1": [["RuntimeClass", 20]],
  "node.k8s.io/v1beta1": [["RuntimeClass", 0, 25]],
  "policy/v1": [["PodDisruptionBudget", 21]],
  "policy/v1beta1": [["PodDisruptionBudget PodSecurityPolicy", 0, 25]],
  "rbac.authorization.k8s.io/v1alpha1": [[RBAC, 0, 23]],
  "rbac.authorization.k8s.io/v1beta1": [[RBAC, 0, 22]],
  "resource.k8s.io/v1": [[DEVICES, 34]],
  "resource.k8s.io/v1beta1": [[DEVICES, 32]],
  "resource.k8s.io/v1beta2": [[DEVICES, 33], ["DeviceTaintRule", 36]],
  "scheduling.k8s.io/v1alpha1": [["PriorityClass", 0, 23]],
  "scheduling.k8s.io/v1beta1": [["PriorityClass", 0, 22]],
  "storage.k8s.io/v1": [["CSINode", 17], ["CSIDriver", 18], ["CSIStorageCapacity", 24], ["VolumeAttributesClass", 34]],
  "storage.k8s.io/v1beta1": [["CSIDriver CSINode StorageClass VolumeAttachment", 0, 22], ["CSIStorageCapacity", 21, 27], ["VolumeAttributesClass", 31]],
};

/** From this release on, a new beta API is off by default. Flow control was the exception. */
const BETAS_OFF_SINCE = 24;

function isOptional(apiVersion: string, since: number): boolean {
  if (apiVersion.includes("alpha")) return true;
  return apiVersion.includes("beta") && since >= BETAS_OFF_SINCE && !apiVersion.startsWith("flowcontrol.");
}

function listHistories(): ApiHistory[] {
  const current = Object.entries(BUILTIN_KINDS).flatMap(([groupAndKind, { types }]) => {
    const [group, kind = ""] = groupAndKind.split("/");
    return Object.keys(types).map((version) => ({
      apiVersion: group ? `${group}/${version}` : version,
      kind,
      since: 0,
    }));
  });
  const listed = Object.entries(ROWS).flatMap(([apiVersion, rows]) =>
    rows.flatMap(([kinds, since, removed]) =>
      kinds
        .split(" ")
        .map((kind) => ({ apiVersion, kind, since, removed, isOptional: isOptional(apiVersion, since) })),
    ),
  );
  return [...current, ...listed];
}

/** By `typeName`. */
export const API_HISTORIES: ReadonlyMap<string, ApiHistory> = new Map(
  listHistories().map((api) => [typeName(api), api]),
);

/** What a release serves by default. */
export function apisOfRelease(release: number): ApiHistory[] {
  return [...API_HISTORIES.values()].filter(
    ({ since, removed = Number.POSITIVE_INFINITY, isOptional }) =>
      !isOptional && since <= release && release < removed,
  );
}

const BUILTIN_GROUPS = new Set(
  [...API_HISTORIES.values()].map(({ apiVersion }) => splitApiVersion(apiVersion).group),
);

/** Goes by a list, since many groups that end in `k8s.io` come from CRDs, such as `gateway.networking.k8s.io`. */
export function isBuiltinGroup(group: string): boolean {
  return BUILTIN_GROUPS.has(group);
}

/** The minor number in a version such as `1.29` or `v1.29.4-eks-036c24b`. */
export function releaseOf(kubeVersion: string): number | undefined {
  const [, minor] = /^v?1\.(\d+)/.exec(kubeVersion.trim()) ?? [];
  return minor === undefined ? undefined : Number(minor);
}
