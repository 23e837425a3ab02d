// Sends a change's requests past each policy, and keeps the verdicts that the change is to blame for.

import { remember } from "../../../base/concurrency.ts";
import { referenceTo } from "../../../kube/identity.ts";
import { editsAwaitingSync, inForce } from "../admission/in-force.ts";
import { startsPods } from "../admission/new-pods.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds } from "../cluster/select.ts";
import { earlierRequest, laterRequestsOf, type Request, requestsOf, type Side } from "./requests/requests.ts";
import { admit, type Breach, strictnessOf } from "./server/admit.ts";
import { mutatorOf } from "./server/mutators.ts";
import { BINDING, POLICY, type Policy, policiesAmong } from "./server/policies.ts";
import { refusedPolicy } from "./syntax-errors.ts";
import { changesTo, relabellingsUnder, tighteningsOf } from "./unchanged.ts";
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

export async function risksUnderPolicies(given: ClusterChange): Promise<Risk[]> {
  const risks = changesOfKinds(given, [POLICY]).flatMap(refusedPolicy);
  const refused = risks.map(({ cause }) => cause);
  const cluster = inForce(given, refused);
  const head: Side = { cluster, time: "after" };
  const base: Side = { cluster, time: "before" };
  const earlierPolicies = await policiesOn(base);
  const writes = cluster.changes.map((change) => ({ change, requests: requestsOf(change, head) }));
  const denied = new Map<string, Set<ObjectChange>>();
  const deniedBy = ({ name }: Policy) => remember(denied, name, () => new Set<ObjectChange>());
  for (const policy of await policiesOn(head)) {
    const earlier = earlierPolicies.find(({ name }) => name === policy.name);
    // A binding does nothing if its policy is gone, or is refused.
    const isMissing = earlier?.source || refused.some(({ resource }) => resource.name === policy.name);
    if (!policy.source && isMissing) continue;
    const review: Review = { policy, earlier, head, base, doubts: [] };
    const [arrival] = changesTo(policy, cluster.changes);
    for (const { change, requests } of writes) {
      const offender = await judge(review, change, change.old, requests, "now");
      if (!offender) continue;
      if (isDenied(offender)) deniedBy(policy).add(change);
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
  for (const earlier of earlierPolicies)
    risks.push(...(await refusedUntilSynced(earlier, base, deniedBy(earlier))));
  return risks;
}

async function policiesOn({ cluster, time }: Side): Promise<Policy[]> {
  return policiesAmong((await cluster.read({ kinds: [POLICY, BINDING] }))[time]);
}

function isDenied(offender: Offender | undefined): boolean {
  return offender?.breaches[0].action === "Deny";
}

/** The writes that pass only once somebody has synced another application, in which this change loosens the policy. */
async function refusedUntilSynced(earlier: Policy, base: Side, denied: Set<ObjectChange>): Promise<Risk[]> {
  const { changes } = base.cluster;
  const own = changesTo(earlier, changes);
  const risks: Risk[] = [];
  for (const [awaited, edits] of editsAwaitingSync([...own, ...relabellingsUnder(earlier, changes)])) {
    const head: Side = { cluster: inForce(base.cluster, edits), time: "after" };
    const policy = (await policiesOn(head)).find(({ name }) => name === earlier.name);
    if (!policy) continue;
    const isReached = ({ resource }: ObjectChange) =>
      edits.some((edit) => own.includes(edit) || edit.resource.name === resource.namespace);
    for (const change of changes) {
      if (change.application === awaited || denied.has(change) || !isReached(change)) continue;
      const review = { policy, earlier, head, base, doubts: [] };
      const offender = await judge(review, change, change.old, requestsOf(change, head), "now");
      if (!offender || !isDenied(offender)) continue;
      denied.add(change);
      risks.push(describeBreach(policy, change, offender, { awaited }));
    }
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
    const isSent = when === "now" && (!request.isForPods || startsPods(cause));
    const isRefused = isSent && breaches[0]?.action === "Deny";
    const [first, ...rest] = isRefused || !old ? breaches : await newAmong(breaches, request, old, review);
    if (first && strictnessOf(first) > strictnessOf(worst?.breaches[0]))
      worst = { object, request, breaches: [first, ...rest] };
    if (isDenied(worst)) return worst;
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
