// Network policies that go, or that stop selecting their pods.

import { equal, groupBy, type Json, only } from "../../../../base/json.ts";
import { someOf } from "../../../../base/printable.ts";
import { groupKind, hasBuiltinSchema } from "../../../../kube/catalog.ts";
import { objectKey, referenceTo } from "../../../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../../../kube/manifest.ts";
import { isDestructive } from "../../../model/resource.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Risk } from "../../cluster/cluster-change.ts";
import { POD_OWNER_KINDS, relabelsPods } from "../../cluster/pods.ts";
import { changesOfKinds } from "../../cluster/select.ts";
import { type Effect, effectsOf, type Network, networkOf, OUTCOMES, type Outcome } from "./effects.ts";
import {
  CLUSTER_POLICY_KINDS,
  POLICY_KINDS,
  type Restriction,
  restrictionsOf,
  selectsAll,
} from "./policies.ts";

const REMEDY = "Keep a policy over these pods, unless that is meant.";

export async function removedNetworkPolicies(cluster: ClusterChange): Promise<Risk[]> {
  const policies = changesOfKinds(cluster, POLICY_KINDS);
  const loosened = policies.filter((change) => mayLoosen(change) && !isRenamed(change, policies));
  const relabelled = changesOfKinds(cluster, POD_OWNER_KINDS).filter(relabelsPods);
  const risks: Risk[] = [];
  for (const [namespace, suspects] of groupBy(
    [...loosened, ...relabelled],
    ({ resource }) => resource.namespace,
  )) {
    if (isNamespaceDeleted(namespace, cluster)) continue;
    const scope = (kinds: readonly string[]) => (namespace ? { namespace, kinds } : { kinds });
    if ((await cluster.read(scope(POLICY_KINDS))).before.length === 0) continue;
    const local = await cluster.read(scope([...POLICY_KINDS, ...POD_OWNER_KINDS]));
    const risksGiven = (before: readonly ClusterObject[], after: readonly ClusterObject[]) =>
      risksIn(namespace, suspects, networkOf(before), networkOf(after), cluster);
    const found = risksGiven(local.before, local.after);
    if (found.length === 0 || !namespace) {
      risks.push(...found);
      continue;
    }
    // A cluster-wide policy may still hold the pods. Finding one takes a search of every application.
    const wide = await cluster.read({ kinds: CLUSTER_POLICY_KINDS });
    risks.push(...risksGiven([...local.before, ...wide.before], [...local.after, ...wide.after]));
  }
  return risks;
}

function mayLoosen({ old, next, resource }: ObjectChange): boolean {
  if (!old) return false;
  if (!next) return isDestructive(resource) || !!resource.removal?.awaitsPrune;
  const reachOf = ({ manifest }: ClusterObject): Json =>
    restrictionsOf(manifest).map(({ direction, selector = null, isolates, allowsAll }) => [
      direction,
      selector,
      isolates,
      allowsAll,
    ]);
  return !equal(reachOf(old), reachOf(next));
}

function isRenamed({ old, next, resource }: ObjectChange, policies: readonly ObjectChange[]): boolean {
  if (!old || next) return false;
  const bodyOf = ({ manifest }: ClusterObject) => only(manifest, ["kind", "spec", "specs"]);
  return policies.some(
    (other) =>
      other.next && other.resource.namespace === resource.namespace && equal(bodyOf(other.next), bodyOf(old)),
  );
}

function isNamespaceDeleted(namespace: string, cluster: ClusterChange): boolean {
  return changesOfKinds(cluster, ["/Namespace"]).some(
    ({ resource }) =>
      resource.name === namespace && (isDestructive(resource) || resource.removal?.awaitsPrune),
  );
}

function risksIn(
  namespace: string,
  suspects: readonly ObjectChange[],
  before: Network,
  after: Network,
  cluster: ClusterChange,
): Risk[] {
  const causes = new Map(suspects.map((change) => [objectKey(change.resource), change]));
  const own = before.restrictions.filter(({ policy }) => (policy.metadata.namespace ?? "") === namespace);
  return [...groupBy(own, ({ policy }) => policy)].flatMap(([policy, restrictions]) => {
    const change = causes.get(objectKey(policy));
    const mayHaveOthers = !!change && !goesWithAnOperator(change, cluster);
    const effects = restrictions
      .flatMap((old) => effectsOf(old, before, after, mayHaveOthers && !isRetargeted(old, change)))
      .filter(({ owner }) => change || (owner && causes.has(objectKey(owner))));
    const outcome = OUTCOMES.find((each) => effects.some((effect) => effect.outcome === each));
    const gravest = effects.filter((effect) => effect.outcome === outcome);
    const [workload] = gravest.flatMap(({ owner }) => (owner && causes.get(objectKey(owner))) ?? []);
    const cause = change ?? workload;
    const risk = {
      code: "network-policy-removed",
      // None of the workloads that Git shows is affected, so there may be no such pods.
      severity: outcome && after.pods.size > 0 && !gravest.some(({ owner }) => owner) ? "info" : "warning",
      object: referenceTo(policy),
      remedy: REMEDY,
    } as const;
    if (cause && outcome)
      return {
        ...risk,
        cause,
        message: `${describeCause(change)}, ${describeOutcome(outcome, gravest, policy)}`,
      };
    if (change && !change.next && mayHaveOthers && restrictions.some(hidesItsPods))
      return {
        ...risk,
        cause: change,
        message: `${describeCause(change)}, and Git does not tell which pods it selects`,
      };
    return [];
  });
}

/** A selector that asks for other labels may well be following pods that Git does not show. */
function isRetargeted(old: Restriction, change: ObjectChange | undefined): boolean {
  const later = change?.next ? restrictionsOf(change.next.manifest) : [];
  return !selectsAll(old) && later.length > 0 && !later.some(({ selector }) => equal(selector, old.selector));
}

function hidesItsPods({ selector }: Restriction): boolean {
  return selector === undefined;
}

/** Whether its application also loses a custom object, whose operator may have made the pods that it selects. */
function goesWithAnOperator(
  { application, resource, next }: ObjectChange,
  { changes }: ClusterChange,
): boolean {
  return (
    !next &&
    changes.some(
      (other) =>
        !other.next &&
        other.application === application &&
        other.resource.namespace === resource.namespace &&
        !hasBuiltinSchema(other.resource) &&
        !POLICY_KINDS.includes(groupKind(other.resource)),
    )
  );
}

/** Without a change to the policy, the pods have changed. */
function describeCause(change: ObjectChange | undefined): string {
  if (!change) return "no longer selects pods whose labels change";
  if (change.next) return "no longer governs all that it did";
  return change.resource.removal?.awaitsPrune ? "is removed at the next prune" : "is removed";
}

function describeOutcome(outcome: Outcome, effects: readonly Effect[], policy: Manifest): string {
  const names = [...new Set(effects.flatMap(({ owner }) => (owner ? describeManifest(owner) : [])))];
  const where = policy.metadata.namespace ? " in its namespace" : "";
  const pods =
    names.length > 0
      ? someOf(names, 3)
      : `any pod${where} that only it ${outcome === "open" ? "restricted" : "covered"}`;
  const traffic = [...new Set(effects.map(({ direction }) => direction))].join(" and ");
  switch (outcome) {
    case "open":
      return `which leaves ${pods} open to all ${traffic}`;
    case "undenied":
      return `so the ${traffic} that it denied for ${pods} may pass`;
    case "cut-off":
      return `which leaves ${pods} with less ${traffic} allowed, under the policies that stay`;
  }
}
