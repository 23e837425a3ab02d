// What becomes of the pods that a network policy governed.

import { equal } from "../../../../base/json.ts";
import { objectKey } from "../../../../kube/identity.ts";
import type { Manifest } from "../../../../kube/manifest.ts";
import type { ClusterObject } from "../../cluster/cluster-change.ts";
import { podsAmong } from "../../cluster/pods.ts";
import {
  appliesTo,
  type Direction,
  type Endpoint,
  type Restriction,
  restrictionsOf,
  selectsAll,
  standInFor,
} from "./policies.ts";

type Pods = Endpoint & { readonly owner?: Manifest };

export type Network = {
  readonly restrictions: readonly Restriction[];
  readonly pods: ReadonlyMap<string, Pods>;
};

/** From the gravest: all traffic passes, traffic that was denied may pass, or traffic that was allowed is dropped. */
export const OUTCOMES = ["open", "undenied", "cut-off"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Without an `owner`, it is about pods that Git does not show. */
export type Effect = { readonly outcome: Outcome; readonly direction: Direction; readonly owner?: Manifest };

export function networkOf(objects: readonly ClusterObject[]): Network {
  return {
    restrictions: objects.flatMap(({ manifest }) => restrictionsOf(manifest)),
    pods: new Map(
      podsAmong(objects).map((pods) => [
        objectKey(pods.owner),
        { ...pods, namespace: pods.owner.metadata.namespace },
      ]),
    ),
  };
}

/** `old` is one of the restrictions `before`. `mayHaveOthers`: it may select pods that Git does not show. */
export function effectsOf(
  old: Restriction,
  before: Network,
  after: Network,
  mayHaveOthers: boolean,
): Effect[] {
  const standIn: Pods = standInFor(old);
  const selectedAny = [...before.pods.values()].some((pods) => appliesTo(old, pods));
  const removed = [...before.pods].flatMap(([key, pods]) => (after.pods.has(key) ? [] : pods));
  const staying = [...after.pods].flatMap(([key, now]) => {
    // A new workload counts only in the place of one that goes, as after a rename.
    const was = before.pods.get(key) ?? removed.find((pods) => appliesTo(old, pods) && appliesTo(old, now));
    return was && appliesTo(old, was) ? { was, now } : [];
  });
  const hasOthers = selectedAny ? selectsAll(old) && staying.length > 0 : mayHaveOthers;
  const all = [...staying, ...(hasOthers && appliesTo(old, standIn) ? [{ was: standIn, now: standIn }] : [])];

  const over = ({ restrictions }: Network, pods: Pods) =>
    restrictions.filter((each) => each.direction === old.direction && appliesTo(each, pods));
  return all.flatMap(({ was, now }) => {
    const outcome = outcomeOf(old, over(before, was), over(after, now));
    return outcome ? { outcome, direction: old.direction, owner: now.owner } : [];
  });
}

/** `earlier` and `later` are all the restrictions over one pod in one direction. */
function outcomeOf(
  old: Restriction,
  earlier: readonly Restriction[],
  later: readonly Restriction[],
): Outcome | undefined {
  if (old.isolates && !isOpen(earlier) && isOpen(later)) return "open";
  // The rules of a policy that still selects the pod are in the plan's own list of changes.
  if (later.some(({ policy }) => objectKey(policy) === objectKey(old.policy))) return undefined;
  if (isLost(old, "denies", earlier, later)) return "undenied";
  return !isOpen(later) && isLost(old, "allows", earlier, later) ? "cut-off" : undefined;
}

function isOpen(restrictions: readonly Restriction[]): boolean {
  return restrictions.every(({ isolates }) => !isolates) || restrictions.some(({ allowsAll }) => allowsAll);
}

/** A new rule over the same pods is taken to replace a lost rule, since it may say the same in other words. */
function isLost(
  old: Restriction,
  list: "allows" | "denies",
  earlier: readonly Restriction[],
  later: readonly Restriction[],
): boolean {
  const isWithin = (some: readonly Restriction[], all: readonly Restriction[]) =>
    some.every((each) =>
      each[list].every((rule) => all.some((other) => other[list].some((kept) => equal(kept, rule)))),
    );
  return !isWithin([old], later) && isWithin(later, earlier);
}
