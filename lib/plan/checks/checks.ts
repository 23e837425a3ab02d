import type { Check } from "./cluster/cluster-change.ts";
import { checkCrdChanges } from "./crds/breaking-change.ts";
import { nodeAccess } from "./pod-security/node-access.ts";
import { podSecurity } from "./pod-security/pod-security.ts";

/** Every check. docs/checks.md describes their findings. */
export const CHECKS: readonly Check[] = [
  // What is lost or stops.
  // What is still used.
  // Wider access.
  nodeAccess,
  // APIs.
  checkCrdChanges,
  // The cluster's own admission.
  podSecurity,
];
