// Evaluates the ValidatingAdmissionPolicies that Git holds for a cluster.

import { someOf } from "../../../base/printable.ts";
import type { Check, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds } from "../cluster/select.ts";
import { BINDING, POLICY, policiesAmong } from "./server/policies.ts";

/** Any application could hold a policy. Where none is known, only one with such a name is worth a mention. */
const LIKELY_HOLDER = /polic(?:y|ies)|admission|guardrail|\bvaps?\b/;

export const checkAdmissionPolicies: Check = async (cluster) => {
  const [first] = cluster.changes;
  if (!first) return [];
  const { before, after, unknown } = await cluster.read({ kinds: [POLICY, BINDING] });
  const hasPolicies = before.length + after.length > 0;
  const hidden = hasPolicies ? unknown : unknown.filter((application) => LIKELY_HOLDER.test(application));
  const unread = hidden.length > 0 ? [unrendered(first, hidden)] : [];
  const isBound = policiesAmong([...before, ...after]).length > 0;
  if (!isBound && changesOfKinds(cluster, [POLICY]).length === 0) return unread;
  // CEL is loaded only for a cluster that has a use for it.
  const { risksUnderPolicies } = await import("./risks.ts");
  return [...unread, ...(await risksUnderPolicies(cluster))];
};

function unrendered(cause: ObjectChange, applications: readonly string[]): Risk {
  return {
    code: "not-evaluated",
    severity: "info",
    cause,
    message: `and the other changed objects are not checked against any admission policy in ${someOf(applications)}, which cannot be rendered`,
    remedy: "Make those applications render, or try the change with kubectl apply --dry-run=server.",
  };
}
