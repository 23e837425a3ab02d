import type { Check } from "./cluster/cluster-change.ts";

/** Every check. docs/checks.md describes their findings. */
export const CHECKS: readonly Check[] = [
  // What is lost or stops.
  // What is still used.
  // Wider access.
  // APIs.
  // The cluster's own admission.
];
