import { asksToBeKept, isNeverRecreated } from "../../argo/application/sync-options.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { dataAtRiskIn } from "./consequences.ts";

/**
 * Whether driftgate's own sync applies this hook over its earlier run, and never deletes it, whatever its delete policy.
 * That is so for a CRD, a Namespace, and an object that holds data and asks to be kept. Argo CD deletes all of these.
 */
export function isHookAppliedInPlace(hook: Manifest): boolean {
  return isNeverRecreated(hook) || (asksToBeKept(hook) && dataAtRiskIn(hook) !== undefined);
}
