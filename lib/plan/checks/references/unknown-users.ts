// An application that cannot be rendered may still use what a change prunes.

import { groupBy } from "../../../base/json.ts";
import { hashedNameOf } from "../../../kube/hashed-names.ts";
import type { ClusterChange, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { readAll } from "../cluster/select.ts";
import { indexProviders } from "./demands.ts";
import { joined } from "./describe.ts";
import { type Provision, providersOfKind, provisionsOf } from "./providers.ts";
import { usersOfKind } from "./referrers.ts";

/** At most one finding for a cluster. */
export async function unknownUsers(cluster: ClusterChange): Promise<Risk[]> {
  const causes: ObjectChange[] = [];
  const applications = new Set<string>();
  for (const [namespace, changes] of groupBy(cluster.changes, ({ resource }) => resource.namespace)) {
    const scopes = changes
      .flatMap(prunedBy)
      .map(({ kind }) => ({ namespace, kinds: [...usersOfKind(kind).all, ...providersOfKind(kind).local] }));
    const { after, unknown } = await readAll(cluster, scopes);
    if (unknown.length === 0) continue;
    const providersOf = indexProviders(after);
    const lost = changes.filter((change) => prunedBy(change).some((each) => providersOf(each).length === 0));
    causes.push(...lost);
    if (lost.length > 0) for (const id of unknown) applications.add(id.slice(id.indexOf("/") + 1));
  }
  const [cause, ...others] = causes;
  if (!cause) return [];
  const [more, it] = others.length > 0 ? [` with ${others.length} more`, "them"] : ["", "it"];
  const unrendered = `application${applications.size > 1 ? "s" : ""} ${joined([...applications])}`;
  return [
    {
      code: "not-evaluated",
      severity: "info",
      cause,
      message: `is removed${more}, and ${unrendered} may still use ${it}, but cannot be rendered`,
      remedy: `Make ${unrendered} render, or look in the cluster for what uses ${it}.`,
    },
  ];
}

/** What others in its namespace may refer to. No other application knows a name that ends with a hash. */
function prunedBy({ resource, old, next }: ObjectChange): Provision[] {
  if (!old || next || !resource.namespace || resource.removal?.fate !== "pruned") return [];
  if (resource.supersededBy || hashedNameOf(old.manifest)) return [];
  return provisionsOf(old.manifest).filter(
    ({ kind, outlivesMaker }) => !outlivesMaker && usersOfKind(kind).all.length > 0,
  );
}
