import type { ObjectReference } from "../../kube/identity.ts";

/** From the lowest to the highest. */
export const SEVERITIES = ["info", "warning", "error"] as const;
/** `error` is all but certain to do harm, a reviewer should decide on a `warning`, and `info` is worth knowing. */
export type Severity = (typeof SEVERITIES)[number];

/** Users name these in waivers, so a code keeps its spelling and its meaning. */
export const FINDING_CODES = [
  // What is lost or stops.
  "data-loss",
  "mass-deletion",
  "scaled-to-zero",
  "eviction-blocked",
  // What is still used.
  "broken-reference",
  "service-without-pods",
  // Wider access.
  "rbac-wildcard",
  "rbac-secrets",
  "rbac-cluster-admin",
  "rbac-escalation",
  "privileged",
  "host-access",
  "public-service",
  "public-host",
  "network-policy-removed",
  "admission-policy-removed",
  // APIs.
  "deprecated-api",
  "crd-breaking-change",
  // The cluster's own admission.
  "admission-policy",
  "pod-security",
  "not-evaluated",
] as const;
/** Names the kind of risk. A code keeps its spelling and its meaning. */
export type FindingCode = (typeof FINDING_CODES)[number];

/** The application whose change has an effect. A comparison of plain manifests has none. */
export type Attribution = {
  readonly installation?: string;
  readonly cluster?: string;
  /** As `namespace/name`. */
  readonly application?: string;
};

/** A risk that the change introduces. */
export type Finding = Attribution & {
  readonly code: FindingCode;
  readonly severity: Severity;
  readonly object: ObjectReference;
  /** What is wrong. It completes a line that starts with the object. */
  readonly message: string;
  /** What to do about it. */
  readonly remedy: string;
  /** The file that caused it. Absent if no file is known, as for an application that a generator no longer lists. */
  readonly file?: string;
  /** Set if a waiver covers it. It then fails no plan. */
  readonly waived?: { readonly reason?: string };
};
