import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import type { StoredFleet } from "../state/fleet.ts";
import { publishedRevision } from "../state/revisions.ts";
import type { Store } from "../state/store.ts";
import { labelOf, nameOf, type ResourceName } from "./names.ts";

const READS_AT_ONCE = 32;

/** For each of these names, the sets and parents that would make it, were it not taken. */
export async function wantersOf(
  names: readonly ResourceName[],
  fleet: StoredFleet,
  store: Store,
): Promise<(name: ResourceName) => ResourceName[]> {
  if (names.length === 0) return () => [];
  const parents = [...fleet.applications.values()].filter(({ published }) => published?.hasChildren);
  const wanters = new Map<string, ResourceName[]>();
  const note = (wanted: ResourceName, by: ResourceName) =>
    remember(wanters, labelOf(wanted), () => []).push(by);
  for (const record of fleet.sets.values()) {
    const set = nameOf(record);
    for (const name of record.problem?.taken ?? []) note({ ...set, kind: "Application", name }, set);
  }
  await pLimit(READS_AT_ONCE).map(parents, async (parent) => {
    const { applications = [], sets = [] } = (await publishedRevision(store, parent))?.children ?? {};
    for (const application of applications) note(nameOf({ application }), nameOf(parent));
    for (const set of sets) note(nameOf({ set }), nameOf(parent));
  });
  return (name) => wanters.get(labelOf(name)) ?? [];
}
