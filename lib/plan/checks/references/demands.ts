// What objects ask for by name, and which objects provide it.

import { groupBy } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import type { ClusterObject, ObjectChange, Scope } from "../cluster/cluster-change.ts";
import { isApplied } from "../cluster/select.ts";
import { isAlwaysThere, type Provision, provisionsOf } from "./providers.ts";
import { ANY_NAMESPACE, type Reference, type Target, targetKey } from "./reference.ts";
import { referencesOf } from "./referrers.ts";

type Provider = Provision & { readonly object: ClusterObject };
export type Providers = (target: Target) => readonly Provider[];

export type Demand = { readonly user: ClusterObject; readonly reference: Reference };

export function demandsOf(users: readonly ClusterObject[]): Demand[] {
  return users
    .filter(isApplied)
    .flatMap((user) => referencesOf(user.manifest).map((reference) => ({ user, reference })))
    .filter(({ reference }) => !reference.isOptional && !isAlwaysThere(reference));
}

export function inNamespaceOf({ namespace }: Target, kinds: readonly string[]): Scope {
  return namespace === undefined || namespace === ANY_NAMESPACE ? { kinds } : { namespace, kinds };
}

/** The target's own key, then that of a copy to any namespace. */
export function keysOf(target: Target): string[] {
  return [targetKey(target), targetKey({ ...target, namespace: ANY_NAMESPACE })];
}

/** Copies count only where nothing else provides the target, and merged keys only where something does. */
export function indexProviders(objects: readonly ClusterObject[]): Providers {
  const providers = objects.flatMap((object) =>
    provisionsOf(object.manifest).map((each) => ({ ...each, object })),
  );
  const byTarget = groupBy(providers, targetKey);
  return (target) =>
    keysOf(target)
      .map((key) => byTarget.get(key))
      .find((found) => found?.some(({ isMerged }) => !isMerged)) ?? [];
}

/** An object looks renamed if it is the only one of its kind to leave a place, and just one arrives there. */
export function findSuccessors(
  changes: readonly ObjectChange[],
): (change: ObjectChange) => string | undefined {
  const placeOf = ({ application, resource }: ObjectChange) =>
    `${application} ${groupKind(resource)} ${resource.namespace}`;
  const arrivals = groupBy(
    changes.filter(({ old }) => !old),
    placeOf,
  );
  const departures = groupBy(
    changes.filter(({ next }) => !next),
    placeOf,
  );
  return (change) => {
    const [arrival, ...others] = arrivals.get(placeOf(change)) ?? [];
    const isRenamed = !change.next && others.length === 0 && departures.get(placeOf(change))?.length === 1;
    return change.resource.supersededBy ?? (isRenamed ? arrival?.resource.name : undefined);
  };
}
