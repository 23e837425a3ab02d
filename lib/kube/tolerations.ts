import { at, type Json } from "../base/json.ts";

/** Whether it is one of the two that admission gives a pod without its own. */
export function isAdmissionToleration(toleration: Json): boolean {
  const key = at(toleration, "key");
  return key === "node.kubernetes.io/not-ready" || key === "node.kubernetes.io/unreachable";
}
