import pLimit from "p-limit";
import {
  isDeletedProject,
  parentOfRegistration,
  type Registration,
} from "../../argo/installation/registrations.ts";
import type { Resource } from "../../argo/resources.ts";
import { remember } from "../../base/concurrency.ts";
import type { FailureKind } from "../../base/failure.ts";
import type { LastImport } from "../state/activity.ts";
import { loadFleet, publishedRevision, type StoredFleet } from "../state/fleet.ts";
import type { DefinitionRecord } from "../state/records.ts";
import type { Store } from "../state/store.ts";
import { fingerprintOf, labelOf, nameOf, type ResourceName } from "./names.ts";

/** Something that driftgate tracks. The first two origins are direct, and only those can be unregistered. */
export type Tracked = ResourceName & {
  readonly origin: "registered" | "imported" | "generated" | "rendered";
  /** The set or the application that makes it. */
  readonly from?: string;
  /** For what is imported: the labels of the sets and applications that would make it otherwise. */
  readonly wantedBy?: readonly string[];
  readonly fingerprint?: string;
  readonly hasCredentials?: true;
  readonly definesPlugins?: true;
  readonly problem?: FailureKind;
};

export type TrackedPage = {
  readonly resources: readonly Tracked[];
  readonly lastImport?: LastImport;
  readonly nextOffset?: number;
};

// Lambda returns 6 MB at most.
const PAGE_RESOURCES = 2000;

export const isDirect = ({ origin }: Tracked) => origin === "registered" || origin === "imported";

const READS_AT_ONCE = 32;

function direct(resource: Resource, { imported }: { imported?: true }) {
  return { origin: imported ? "imported" : "registered", fingerprint: fingerprintOf(resource) } as const;
}

function ofRecord(record: DefinitionRecord): Tracked {
  const { origin, problem } = record;
  const common = { ...nameOf(record), ...(problem && { problem: problem.kind }) };
  if (origin.kind === "direct") return { ...common, ...direct(record, origin) };
  return origin.kind === "set"
    ? { ...common, origin: "generated", from: origin.set }
    : { ...common, origin: "rendered", from: origin.application };
}

function ofRegistration(registration: Registration): Tracked {
  const name = nameOf({ registration });
  const parent = parentOfRegistration(registration);
  if (parent) return { ...name, origin: "rendered", from: parent };
  const hasCredentials = "credential" in registration && !!registration.credential;
  return {
    ...name,
    ...direct({ registration }, registration),
    ...(hasCredentials && { hasCredentials }),
    ...(registration.type === "plugin" && { definesPlugins: true }),
  };
}

export function trackedIn({ installation, sets, applications }: StoredFleet): Tracked[] {
  const staying = [...sets.values(), ...applications.values()].filter(({ removal }) => !removal);
  const registrations = installation.registrations.filter((entry) => !isDeletedProject(entry));
  return [...registrations.map(ofRegistration), ...staying.map(ofRecord)];
}

export async function listTracked(store: Store, offset = 0): Promise<TrackedPage> {
  const [fleet, lastImport] = await Promise.all([loadFleet(store), store.getLastImport()]);
  const [all, end] = [trackedIn(fleet), offset + PAGE_RESOURCES];
  const page = all.slice(offset, end);
  const imported = new Set(page.filter(({ origin }) => origin === "imported"));
  const wanters = await wantersOf([...imported], fleet, store);
  const resources = page.map((each) => {
    const wantedBy = imported.has(each) ? wanters(each).map(labelOf) : [];
    return wantedBy.length > 0 ? { ...each, wantedBy } : each;
  });
  return { resources, lastImport, ...(end < all.length && { nextOffset: end }) };
}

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
    const {
      applications = [],
      sets = [],
      projects = [],
    } = (await publishedRevision(store, parent))?.children ?? {};
    for (const application of applications) note(nameOf({ application }), nameOf(parent));
    for (const set of sets) note(nameOf({ set }), nameOf(parent));
    for (const registration of projects) note(nameOf({ registration }), nameOf(parent));
  });
  return (name) => wanters.get(labelOf(name)) ?? [];
}
