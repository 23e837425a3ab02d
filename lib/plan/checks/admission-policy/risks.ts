// Sends a change's requests past each policy, and keeps the verdicts that the change is to blame for.

import { referenceTo } from "../../../kube/identity.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { earlierRequest, laterRequestsOf, type Request, requestsOf, type Side } from "./requests/requests.ts";
import { admit, type Breach, strictnessOf } from "./server/admit.ts";
import { mutatorOf } from "./server/mutators.ts";
import { type Policy, policiesAmong } from "./server/policies.ts";
import { changeTo, tighteningsOf } from "./unchanged.ts";
import { type Doubt, describeBreach, describeDoubts, describeTightening, type Offender } from "./wording.ts";

/** One policy, as the head has it and as the base had it. */
type Review = {
  readonly policy: Policy;
  readonly earlier?: Policy;
  readonly head: Side;
  readonly base: Side;
  /** Collects what could not be evaluated. */
  readonly doubts: Doubt[];
};

/** `before` are the base's policies and bindings. */
export async function risksUnder(
  policies: readonly Policy[],
  before: readonly ClusterObject[],
  cluster: ClusterChange,
): Promise<Risk[]> {
  const head: Side = { cluster, time: "after" };
  const base: Side = { cluster, time: "before" };
  const earlierPolicies = new Map(policiesAmong(before).map((policy) => [policy.name, policy]));
  const writes = cluster.changes.map((change) => ({ change, requests: requestsOf(change, head) }));
  const risks: Risk[] = [];
  for (const policy of policies) {
    const earlier = earlierPolicies.get(policy.name);
    // A binding that outlives its policy does nothing.
    if (!policy.source && earlier?.source) continue;
    const review: Review = { policy, earlier, head, base, doubts: [] };
    const arrival = changeTo(policy, cluster.changes);
    for (const { change, requests } of writes) {
      const offender = await judge(review, change, change.old, requests, "now");
      if (!offender) continue;
      const mutator = await mutatorOf(offender.request, head);
      risks.push(describeBreach(policy, change, offender, { arrival, mutator }));
    }
    for (const { cause, objects } of await tighteningsOf(policy, cluster)) {
      const offenders: Offender[] = [];
      for (const object of objects) {
        const offender = await judge(review, cause, object, laterRequestsOf(object, head), "later");
        if (offender) offenders.push(offender);
      }
      risks.push(...describeTightening(policy, cause, offenders));
    }
    risks.push(...describeDoubts(policy, review.doubts));
  }
  return risks;
}

/**
 * The request for one object that fares worst. `old` is the object in the base. The sync sends the requests `now`, or
 * the object is unchanged and they come `later`.
 */
async function judge(
  review: Review,
  cause: ObjectChange,
  old: ClusterObject | undefined,
  requests: readonly Request[],
  when: "now" | "later",
): Promise<Offender | undefined> {
  const object = when === "later" && old ? referenceTo(old.manifest) : cause.resource;
  let worst: Offender | undefined;
  const reasons: string[] = [];
  for (const request of requests) {
    const { breaches, doubts } = await admit(review.policy, request, review.head);
    reasons.push(...doubts);
    // A refusal stops this sync, even if the old object broke the policy too.
    const isRefused = when === "now" && breaches[0]?.action === "Deny";
    const [first, ...rest] = isRefused || !old ? breaches : await newAmong(breaches, request, old, review);
    if (first && strictnessOf(first) > strictnessOf(worst?.breaches[0]))
      worst = { object, request, breaches: [first, ...rest] };
    if (worst?.breaches[0].action === "Deny") return worst;
  }
  review.doubts.push(...reasons.map((reason) => ({ cause, object, reason })));
  return worst;
}

/** The breaches that the base did not have. An object that was refused already can fare no worse. */
async function newAmong(
  breaches: readonly Breach[],
  request: Request,
  old: ClusterObject,
  { earlier, base }: Review,
): Promise<readonly Breach[]> {
  const previous = breaches.length > 0 && earlierRequest(request, old, base);
  if (!earlier || !previous) return breaches;
  const had = (await admit(earlier, previous, base)).breaches;
  const covers = (breach: Breach) => (other: Breach) =>
    other.action === "Deny" ||
    (strictnessOf(other) >= strictnessOf(breach) &&
      (other.rule === breach.rule || other.message === breach.message));
  return breaches.filter((breach) => !had.some(covers(breach)));
}
