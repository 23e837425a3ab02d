// What one policy makes of one request, in the API server's order of steps.

import { Unknown } from "../../../../apply/cel/runtime/values.ts";
import { listAt, stringifyJson } from "../../../../base/json.ts";
import type { Request, Side } from "../requests/requests.ts";
import { inputsOf } from "./inputs.ts";
import { deniesWithout, namespaceOf, parametersOf } from "./lookups.ts";
import { match } from "./matching.ts";
import { ACTIONS, type Binding, failsClosed, type Policy } from "./policies.ts";
import { type Outcome, unlessDoubted, type Violation, validate } from "./validate.ts";

export type Breach = Violation & { readonly binding: Binding };

/** `breaches` are certain, and the strictest comes first. `doubts` are why there may be stricter ones. */
export type Verdict = { readonly breaches: readonly Breach[]; readonly doubts: readonly string[] };

const PASSED: Verdict = { breaches: [], doubts: [] };

export function strictnessOf(violation: Pick<Violation, "action"> | undefined): number {
  return violation ? ACTIONS.indexOf(violation.action) : -1;
}

export function readsNamespace({ spec }: Policy): boolean {
  return stringifyJson(spec).includes("namespaceObject");
}

export async function admit(policy: Policy, request: Request, side: Side): Promise<Verdict> {
  const { matchConstraints = null } = policy.spec;
  // The server does not take a policy without rules.
  if (policy.source && listAt(matchConstraints, "resourceRules").length === 0) return PASSED;
  const constrained = await match(matchConstraints, request, side);
  if (!constrained) return PASSED;

  const breaches: Breach[] = [];
  const doubts: { binding: Binding; reason: string }[] = [];
  for (const binding of policy.bindings) {
    const bound = await match(binding.spec.matchResources ?? null, request, side);
    if (!bound) continue;
    const outcomes = await outcomesOf(policy, binding, request, constrained.version, side);
    for (const outcome of unlessDoubted(outcomes, policy.source && (constrained.doubt ?? bound.doubt))) {
      if (outcome instanceof Unknown) doubts.push({ binding, reason: outcome.reason });
      else breaches.push({ ...outcome, binding });
    }
  }
  breaches.sort((a, b) => strictnessOf(b) - strictnessOf(a));
  const open = doubts.filter(({ binding }) => strictnessOf(binding) > strictnessOf(breaches[0]));
  return { breaches, doubts: open.map(({ reason }) => reason) };
}

async function outcomesOf(
  policy: Policy,
  binding: Binding,
  request: Request,
  version: string,
  side: Side,
): Promise<Outcome[]> {
  if (!policy.source) return [new Unknown(`the policy ${policy.name}, which Git does not hold`)];
  const parameters = await parametersOf(policy, binding, request, side);
  if ("fault" in parameters) {
    // A binding that cannot work refuses the request, whatever its actions are.
    const message = `failed to configure binding: ${parameters.fault}`;
    return failsClosed(policy) ? [{ action: "Deny", rule: "paramRef", message }] : [];
  }
  const inputs = await inputsOf(request, version, side);
  const namespaceObject =
    request.kind.namespaced && readsNamespace(policy) ? await namespaceOf(request, side) : null;
  return parameters.values.flatMap((params) => {
    const outcomes = validate(policy, binding.action, { ...inputs, namespaceObject, params });
    if (!(params instanceof Unknown)) return outcomes;
    return deniesWithout(binding) && failsClosed(policy) ? [params] : unlessDoubted(outcomes, params);
  });
}
