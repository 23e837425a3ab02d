// From which release Kubernetes warns that one of its own APIs is deprecated.

import { own } from "../base/json.ts";
import { type ObjectType, typeName } from "./catalog.ts";
import { API_HISTORIES } from "./releases.ts";
import { newestVersionOf } from "./served.ts";

/** Minor numbers. `removed` is absent if no release is to remove it. */
export type Deprecation = { readonly deprecated: number; readonly removed?: number };

type Row = readonly [deprecated: number, removed?: number];

/** By Kubernetes' policy, a beta API is deprecated three releases after it comes, and removed after three more. */
const RELEASES_PER_STAGE = 3;

/** The APIs that do not follow the policy, by `typeName` or for a whole API version. */
const EXCEPTIONS: Readonly<Record<string, Row>> = {
  "admissionregistration.k8s.io/v1alpha1/MutatingAdmissionPolicy": [35, 38],
  "admissionregistration.k8s.io/v1alpha1/MutatingAdmissionPolicyBinding": [35, 38],
  "admissionregistration.k8s.io/v1alpha1/ValidatingAdmissionPolicy": [29, 32],
  "admissionregistration.k8s.io/v1alpha1/ValidatingAdmissionPolicyBinding": [29, 32],
  "admissionregistration.k8s.io/v1beta1/MutatingWebhookConfiguration": [16],
  "admissionregistration.k8s.io/v1beta1/ValidatingWebhookConfiguration": [16],
  "apiextensions.k8s.io/v1beta1": [16],
  "apps/v1beta1": [8],
  "apps/v1beta2": [9],
  "batch/v1beta1": [21],
  "certificates.k8s.io/v1alpha1/ClusterTrustBundle": [34, 37],
  "certificates.k8s.io/v1beta1/ClusterTrustBundle": [37, 40],
  "discovery.k8s.io/v1beta1": [21],
  "extensions/v1beta1": [8],
  "extensions/v1beta1/Ingress": [14],
  "extensions/v1beta1/NetworkPolicy": [9],
  "extensions/v1beta1/PodSecurityPolicy": [11],
  "policy/v1beta1": [21],
  "rbac.authorization.k8s.io/v1alpha1": [17],
  "rbac.authorization.k8s.io/v1beta1": [17],
  "scheduling.k8s.io/v1alpha1": [14],
  "scheduling.k8s.io/v1beta1": [14],
  "storage.k8s.io/v1alpha1/VolumeAttributesClass": [32, 35],
  "storage.k8s.io/v1beta1/CSINode": [17],
  "v1/ComponentStatus": [19],
  "v1/Endpoints": [33],
};

/** The kinds that have no later version, and what takes their place. */
const SUCCESSORS: Readonly<Record<string, string>> = {
  Endpoints: "EndpointSlice in discovery.k8s.io/v1",
  PodSecurityPolicy: "the Pod Security labels of a Namespace",
};

/** Undefined for a custom kind, and for an API that no release is known to deprecate. */
export function deprecationOf(type: ObjectType): Deprecation | undefined {
  const history = API_HISTORIES.get(typeName(type));
  const exception = own(EXCEPTIONS, typeName(type)) ?? (history && own(EXCEPTIONS, type.apiVersion));
  if (exception) return { deprecated: exception[0], removed: exception[1] ?? history?.removed };
  if (history?.removed !== undefined)
    return { deprecated: history.removed - RELEASES_PER_STAGE, removed: history.removed };
  if (!history || !type.apiVersion.includes("beta")) return undefined;
  const deprecated = history.since + RELEASES_PER_STAGE;
  return { deprecated, removed: deprecated + RELEASES_PER_STAGE };
}

/** What to use in its place on this release, if anything. */
export function replacementFor(type: ObjectType, release: number): string | undefined {
  const newest = newestVersionOf(type, release);
  return own(SUCCESSORS, type.kind) ?? (newest === type.apiVersion ? undefined : newest);
}
