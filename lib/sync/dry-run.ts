// A dry run asks about the cluster as it is, but a sync changes the cluster as it goes. A Pod is refused until its
// ServiceAccount exists. So a refusal stops the sync only if none of the writes before it can change the answer.

import { groupKind } from "../kube/catalog.ts";
import type { ObjectReference } from "../kube/identity.ts";

type Refusal = { readonly status: number; readonly message: string };

/**
 * - `unknown-kind`: the cluster does not serve the type.
 * - `no-namespace`: the object's namespace does not exist.
 * - `invalid`: the server's own validation fails, whatever else the cluster holds.
 * - `denied`: the answer rests on other objects, as with permissions, quotas, webhooks and taken ports.
 */
export type RefusalCause = "unknown-kind" | "no-namespace" | "invalid" | "denied";

const RESTS_ON_OTHERS = /admission webhook|AdmissionPolicy|already allocated|not support dry.?run/i;

export function causeOf({ status, message }: Refusal): RefusalCause {
  if (RESTS_ON_OTHERS.test(message)) return "denied";
  if (status === 404 && /: namespaces "[^"]*" not found$/.test(message)) return "no-namespace";
  if (status === 404 && !/" not found/.test(message)) return "unknown-kind";
  return [400, 413, 422].includes(status) ? "invalid" : "denied";
}

/** A write that comes before the refused one. */
export type EarlierWrite = ObjectReference & {
  /** It is in an earlier wave or phase, so it has run, or is healthy, by the time of the refused write. */
  readonly isAwaited: boolean;
};

/** Admission reads these only if the refused object names them, and then its message does too. */
const PASSIVE = [
  "/ConfigMap",
  "/Secret",
  "/Service",
  "/PersistentVolumeClaim",
  "autoscaling/HorizontalPodAutoscaler",
  "networking.k8s.io/Ingress",
  "networking.k8s.io/NetworkPolicy",
  "policy/PodDisruptionBudget",
];
/** These change nothing until their containers run. */
const WORKLOAD = /^(?:apps\/|batch\/|\/Pod$)/;

/** Whether a write may turn a `denied` or `no-namespace` refusal into an acceptance. */
export function mayLift(write: EarlierWrite, { message }: Refusal): boolean {
  const kind = groupKind(write);
  if (message.includes(`"${write.name}"`)) return true;
  if (kind === "/Service") return message.includes("already allocated");
  return !PASSIVE.includes(kind) && (write.isAwaited || !WORKLOAD.test(kind));
}
