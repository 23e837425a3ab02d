import { removedNetworkPolicies } from "./access/network/removed-policies.ts";
import { publicHosts } from "./access/public-host.ts";
import { publicServices } from "./access/public-service.ts";
import { widerRbac } from "./access/rbac/wider-rbac.ts";
import { checkAdmissionPolicies } from "./admission-policy/admission-policy.ts";
import { removedAdmissionPolicies } from "./admission-policy/removed-policies.ts";
import type { Check } from "./cluster/cluster-change.ts";
import { checkCrdChanges } from "./crds/breaking-change.ts";
import { deprecatedApis } from "./deprecated-apis/deprecated-apis.ts";
import { deletedData } from "./loss/deleted-data.ts";
import { evictionBlocked } from "./loss/eviction-blocked.ts";
import { renamedStatefulSets } from "./loss/renamed-sets.ts";
import { endedRetention } from "./loss/retention.ts";
import { scaledToZero } from "./loss/scaled-to-zero.ts";
import { nodeAccess } from "./pod-security/node-access.ts";
import { podSecurity } from "./pod-security/pod-security.ts";
import { brokenReferences } from "./references/broken-references.ts";
import { servicesWithoutPods } from "./references/services-without-pods.ts";

/** Every check. docs/checks.md describes their findings. */
export const CHECKS: readonly Check[] = [
  // What is lost or stops.
  deletedData,
  endedRetention,
  renamedStatefulSets,
  scaledToZero,
  evictionBlocked,
  // What is still used.
  brokenReferences,
  servicesWithoutPods,
  // Wider access.
  widerRbac,
  publicServices,
  publicHosts,
  removedNetworkPolicies,
  removedAdmissionPolicies,
  nodeAccess,
  // APIs.
  checkCrdChanges,
  deprecatedApis,
  // The cluster's own admission.
  checkAdmissionPolicies,
  podSecurity,
];
