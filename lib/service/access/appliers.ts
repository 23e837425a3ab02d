import type { Applier } from "../../argo/application/guard-settings.ts";
import { MAX_APPLIERS } from "../../argo/installation/appliers.ts";
import { digest } from "../../base/digest.ts";
import { invalidInput } from "../../base/failure.ts";
import { canonicalJson, compareText } from "../../base/json.ts";
import { entriesWithIds, shortId } from "../state/access-store.ts";
import type { Store } from "../state/store.ts";
import { readNamedCluster } from "./tokens.ts";

// Each function here returns the cluster's appliers after its change, or undefined if no cluster has that name.

/** An applier from the cluster's Secret has no id, since only a change to that Secret removes it. */
export type ListedApplier = Applier & ({ source: "api"; id: string } | { source: "secret" });

export async function listAppliers(store: Store, clusterName: string): Promise<ListedApplier[] | undefined> {
  const cluster = await readNamedCluster(store, clusterName);
  if (!cluster) return undefined;
  const order = (applier: Applier) =>
    canonicalJson(["user" in applier ? applier.user : applier.group, applier]);
  return [
    ...[...cluster.appliers]
      .sort(([, a], [, b]) => compareText(order(a), order(b)))
      .map(([key, applier]) => ({ ...applier, source: "api" as const, id: shortId(key) })),
    ...cluster.settings.appliers.map((applier) => ({ ...applier, source: "secret" as const })),
  ];
}

export async function trustAppliers(store: Store, clusterName: string, appliers: readonly Applier[]) {
  const cluster = await readNamedCluster(store, clusterName);
  if (!cluster) return undefined;
  const added = new Map(appliers.map((applier) => [digest(applier), applier]));
  if (new Map([...cluster.appliers, ...added]).size > MAX_APPLIERS) {
    throw invalidInput(
      `${clusterName} would have over ${MAX_APPLIERS} appliers; remove some, or use a group or a pattern`,
    );
  }
  await store.addAppliers(cluster.id, added);
  return listAppliers(store, clusterName);
}

export async function distrustAppliers(store: Store, clusterName: string, ids: readonly string[]) {
  const cluster = await readNamedCluster(store, clusterName);
  if (!cluster) return undefined;
  const digests = entriesWithIds(cluster.appliers, ids, "applier").map(([key]) => key);
  await store.removeAppliers(cluster.id, digests);
  return listAppliers(store, clusterName);
}
