import { makerOf } from "../../desired/fleet/lineage.ts";
import { clusterId, IN_CLUSTER, objectId } from "../../kube/identity.ts";
import { definitionOf, type Fleet } from "../state/fleet.ts";
import type { GuardReader } from "../state/guard-store.ts";
import type { ApplicationRecord, DefinitionRecord } from "../state/records.ts";

/** An application, the set or application that makes it, what makes that, and so on. */
export async function chainOf(
  record: ApplicationRecord,
  fleet: Fleet,
  store: GuardReader,
): Promise<DefinitionRecord[]> {
  const chain: DefinitionRecord[] = [];
  for (
    let link: DefinitionRecord | undefined = record;
    link && !chain.includes(link);
    link = await makerOrHolderOf(link, fleet, store)
  )
    chain.push(link);
  return chain;
}

async function makerOrHolderOf(
  link: DefinitionRecord,
  fleet: Fleet,
  store: GuardReader,
): Promise<DefinitionRecord | undefined> {
  if (link.origin.kind !== "direct") return makerOf(link, fleet);
  // What was registered directly may be in another application's Git all the same.
  const { kind, metadata } = definitionOf(link);
  const plural = `${kind.toLowerCase()}s`;
  const id = objectId({ ...metadata, cluster: clusterId(IN_CLUSTER.server), group: "argoproj.io", plural });
  const [facts] = await store.readObjects([id]);
  return fleet.applications.get(facts?.claims[0]?.application ?? "");
}
