import { someOf } from "../../../base/printable.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { type ObjectReference, referenceTo } from "../../../kube/identity.ts";
import { describeObject } from "../../../kube/manifest.ts";
import { isLeftBehind } from "../admission/in-force.ts";
import type { ObjectChange, Risk } from "../cluster/cluster-change.ts";
import type { Request } from "./requests/requests.ts";
import { type Breach, strictnessOf } from "./server/admit.ts";
import { BINDING, POLICY, type Policy } from "./server/policies.ts";

export type Offender = {
  readonly object: ObjectReference;
  readonly request: Request;
  /** The strictest comes first. */
  readonly breaches: readonly [Breach, ...Breach[]];
};

/** An object on which a policy cannot be evaluated, the change that brought it up, and what the verdict depends on. */
export type Doubt = {
  readonly cause: ObjectChange;
  readonly object: ObjectReference;
  readonly reason: string;
};

type Circumstances = {
  /** The change to the policy, to a binding or to the parameters, if this change has one. */
  readonly arrival?: ObjectChange;
  readonly mutator?: string;
  /** The application whose sync by hand ends the breach. */
  readonly awaited?: string;
};

const SEVERITIES = { Deny: "error", Warn: "warning", Audit: "info" } as const;
const VERBS = { Deny: "refused", Warn: "warned about", Audit: "audited as a violation" };
const MOST_MESSAGES = 4;
const MOST_NAMES = 3;

const distinct = (texts: readonly string[]) => [...new Set(texts)];

function messagesOf(breaches: readonly Breach[]): string {
  const all = distinct(
    breaches.filter(({ action }) => action === breaches[0]?.action).map(({ message }) => message),
  );
  const more = all.length > MOST_MESSAGES ? [`and ${all.length - MOST_MESSAGES} more`] : [];
  return [...all.slice(0, MOST_MESSAGES), ...more].join("; ");
}

function describeArrival(change: ObjectChange): string {
  const { resource, old } = change;
  const kind = groupKind(resource);
  if (isLeftBehind(change)) {
    const part = kind === BINDING ? "binding" : describeObject(resource);
    return `${kind === POLICY ? "which" : `whose ${part}`} leaves Git but stays in the cluster`;
  }
  if (kind === POLICY) return `which this change ${old ? "edits" : "adds"}`;
  return kind === BINDING
    ? `whose binding this change ${old ? "edits" : "adds"}`
    : "whose parameters this change edits";
}

export function describeBreach(
  policy: Policy,
  cause: ObjectChange,
  { request, breaches }: Offender,
  { arrival, mutator, awaited }: Circumstances,
): Risk {
  const [{ action, binding }] = breaches;
  const isMendable = action === "Deny" && mutator !== undefined;
  const subject = request.isForPods
    ? "syncs, but its new pods are"
    : request.operation === "DELETE"
      ? "is to be deleted, which is"
      : "is";
  const clauses = [
    `${subject} ${VERBS[action]} by the admission policy ${policy.name}`,
    ...(arrival ? [describeArrival(arrival)] : []),
    ...(isMendable ? [`unless ${mutator} mends the request first`] : []),
    ...(awaited ? [`until somebody syncs ${awaited}`] : []),
  ];
  const mend =
    request.operation === "DELETE"
      ? "Keep the object"
      : `Make the ${request.isForPods ? "pod template" : "object"} meet the policy`;
  const exempt =
    arrival && isLeftBehind(arrival)
      ? `delete ${describeObject(arrival.resource)} from the cluster first`
      : `exempt it in the binding ${binding.source.manifest.metadata.name}`;
  return {
    code: "admission-policy",
    severity: isMendable || awaited ? "warning" : SEVERITIES[action],
    cause,
    message: `${clauses.join(", ")}: ${messagesOf(breaches)}`,
    remedy: awaited ? `Sync ${awaited} first.` : `${mend}, or ${exempt}.`,
  };
}

/** One finding for all the unchanged objects that fare worst. */
export function describeTightening(policy: Policy, cause: ObjectChange, all: readonly Offender[]): Risk[] {
  const [first] = all.toSorted((a, b) => strictnessOf(b.breaches[0]) - strictnessOf(a.breaches[0]));
  if (!first) return [];
  const [{ action }] = first.breaches;
  const offenders = all.filter(({ breaches }) => breaches[0].action === action);
  const isOne = offenders.length === 1;
  const count = `${offenders.length} unchanged ${isOne ? "object" : "objects"}`;
  const names = someOf(
    offenders.map(({ object }) => describeObject(object)),
    MOST_NAMES,
  );
  const fact =
    groupKind(cause.resource) === POLICY
      ? `is broken by ${count} (${names})`
      : `makes ${count} (${names}) break the admission policy ${policy.name}`;
  const next = distinct(offenders.map(({ request }) => (request.isForPods ? "pods" : "update")))
    .sort()
    .reverse();
  return [
    {
      code: "admission-policy",
      severity: action === "Deny" ? "warning" : "info",
      cause,
      message: `${fact}, so ${isOne ? "its" : "their"} next ${next.join(" or ")} will be ${VERBS[action]}: ${messagesOf(first.breaches)}`,
      remedy: `Make ${isOne ? "that object" : "those objects"} meet the policy first, or exempt ${isOne ? "it" : "them"} in the binding.`,
    },
  ];
}

/** One finding for the policy, however many objects it leaves open. */
export function describeDoubts(policy: Policy, doubts: readonly Doubt[]): Risk[] {
  const [first] = doubts;
  const source = policy.source ?? policy.bindings[0]?.source;
  if (!first || !source) return [];
  const objects = someOf(distinct(doubts.map(({ object }) => describeObject(object))), MOST_NAMES);
  const reasons = distinct(doubts.map(({ reason }) => reason)).slice(0, MOST_NAMES);
  return [
    {
      code: "not-evaluated",
      severity: "info",
      cause: first.cause,
      object: referenceTo(source.manifest),
      message: `cannot be evaluated for ${objects}: it depends on ${reasons.join(", and on ")}`,
      remedy: "Ask the cluster itself, with kubectl apply --dry-run=server.",
    },
  ];
}
