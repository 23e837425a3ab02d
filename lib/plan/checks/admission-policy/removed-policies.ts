// Policies that refused writes, and no longer do.

import { equal, objectAt, without } from "../../../base/json.ts";
import { isLeftBehind } from "../admission/in-force.ts";
import type { Check, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds } from "../cluster/select.ts";
import { BINDING, type Binding, POLICY, type Policy, policiesAmong } from "./server/policies.ts";

export const removedAdmissionPolicies: Check = async (cluster) => {
  const changes = changesOfKinds(cluster, [POLICY, BINDING]).filter(({ old }) => old);
  if (changes.length === 0) return [];
  const { before, after } = await cluster.read({ kinds: [POLICY, BINDING] });
  const earlier = policiesAmong(before);
  const later = policiesAmong(after);
  const changeTo = (object?: ClusterObject) =>
    changes.find(
      ({ resource }) =>
        resource.kind === object?.manifest.kind && resource.name === object.manifest.metadata.name,
    );

  return earlier.flatMap((policy) => {
    const isNew = (other: Policy) => !earlier.some(({ name }) => name === other.name);
    // A new policy for the same resources is taken for this one under another name.
    const heirs = later.filter((other) =>
      other.name === policy.name
        ? other.source || !policy.source
        : isNew(other) && equal(other.spec.matchConstraints, policy.spec.matchConstraints),
    );
    const had = denying(policy);
    const has = heirs.flatMap(denying);
    const lost = had.find((binding) => !has.some((other) => takesOver(other, binding, had)));
    const own = changeTo(policy.source);
    const cause = lost && (own && !own.next ? own : changeTo(lost.source));
    return cause ? describeRemoval(policy, cause, has.length > 0) : [];
  });
};

function denying({ bindings }: Policy): Binding[] {
  return bindings.filter(({ action }) => action === "Deny");
}

/** Whether `other` may refuse what `binding` did. A new or edited binding is given the benefit of the doubt. */
function takesOver(other: Binding, binding: Binding, had: readonly Binding[]): boolean {
  const reachOf = ({ spec }: Binding) => without(spec, ["policyName", "validationActions"]);
  const isUnchanged = had.some((each) => equal(reachOf(each), reachOf(other)));
  const coversAll = Object.keys(objectAt(other.spec, "matchResources")).length === 0;
  return (
    !isUnchanged ||
    equal(reachOf(other), reachOf(binding)) ||
    (coversAll && equal(other.spec.paramRef, binding.spec.paramRef))
  );
}

function describeRemoval({ name }: Policy, cause: ObjectChange, isPartial: boolean): Risk[] {
  const stays = isLeftBehind(cause);
  if (stays && !cause.resource.removal?.awaitsPrune) return [];
  const fate = cause.next ? "stops denying" : stays ? "goes at the next prune" : "is deleted";
  const where = isPartial ? " where only this binding applied" : "";
  return [
    {
      code: "admission-policy-removed",
      severity: stays ? "info" : "warning",
      cause,
      message: `${fate}, so what breaks the admission policy ${name} is no longer refused${where}`,
      remedy: "Exempt only the objects that need it, in the binding, or waive this if the policy is retired.",
    },
  ];
}
