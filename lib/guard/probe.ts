import type { Review } from "./review.ts";

// A registration ignores failures, so only an answer proves that an API server reaches the guard.

/** `driftgate doctor` creates this as a dry run, and looks for the warning. */
export const PROBE = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace: "default", name: "driftgate-doctor" },
} as const;

export const PROBE_ANSWER = "driftgate: the guard answers for this cluster.";

export function isProbe({ dryRun, name, resource }: Review): boolean {
  return dryRun === true && name === PROBE.metadata.name && resource.resource === "configmaps";
}
