import { destinationServer } from "../../argo/installation/clusters.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { unlessFailing } from "../../base/failure.ts";
import { applicationId } from "../../kube/identity.ts";
import type { ApplicationRecord, Checked, DefinitionRecord, Pointer, SetRecord } from "./records.ts";
import type { FleetStore } from "./store.ts";

export type Pointers = ReadonlyMap<string, Pointer>;

/** Everything that is registered, and where each target stood. */
export type Fleet = {
  readonly applications: ReadonlyMap<string, ApplicationRecord>;
  readonly tombstones: readonly ApplicationRecord[];
  readonly sets: ReadonlyMap<string, SetRecord>;
  readonly registrations: readonly Registration[];
  readonly pointers: Pointers;
};

export function idOf(record: Pick<ApplicationRecord, "application">): string {
  return applicationId(record.application.metadata);
}

export function setIdOf(record: Pick<SetRecord, "set">): string {
  return applicationId(record.set.metadata);
}

export function definitionOf(record: DefinitionRecord) {
  return "set" in record ? record.set : record.application;
}

export function isLive(record: DefinitionRecord): boolean {
  return record.removal !== "done";
}

/** The applications that are marked for removal, and still hold their claims. */
export function leavingIn(fleet: Fleet): ApplicationRecord[] {
  return [...fleet.applications.values()].filter(({ removal }) => removal);
}

/** The id of the set that generated an application. */
export function ownerOf(record: ApplicationRecord | undefined): string | undefined {
  return record?.origin.kind === "set" ? record.origin.set : undefined;
}

/** The id of the application that rendered it. */
export function parentOf(record: DefinitionRecord | undefined): string | undefined {
  return record?.origin.kind === "application" ? record.origin.application : undefined;
}

/** The fleet once these records are stored. */
export function withRecords(
  fleet: Fleet,
  applications: Iterable<ApplicationRecord>,
  sets: Iterable<SetRecord> = [],
): Fleet {
  function updated<Each extends DefinitionRecord>(
    before: ReadonlyMap<string, Each>,
    records: Iterable<Each>,
    id: (record: Each) => string,
  ) {
    const after = new Map(before);
    for (const record of records) {
      if (isLive(record)) after.set(id(record), record);
      else after.delete(id(record));
    }
    return after;
  }
  return {
    ...fleet,
    applications: updated(fleet.applications, applications, idOf),
    sets: updated(fleet.sets, sets, setIdOf),
  };
}

export async function loadFleet(store: FleetStore): Promise<Fleet> {
  const [records, sets, registrations, pointers] = await Promise.all([
    store.listApplications(),
    store.listSets(),
    store.listRegistrations(),
    loadPointers(store),
  ]);
  return {
    applications: new Map(records.filter(isLive).map((record) => [idOf(record), record])),
    tombstones: records.filter((record) => !isLive(record)),
    sets: new Map(sets.filter(isLive).map((record) => [setIdOf(record), record])),
    registrations: registrations.filter(({ type }) => type !== "removed"),
    pointers,
  };
}

export async function loadPointers(store: FleetStore, ids?: readonly string[]): Promise<Pointers> {
  return new Map((await store.listPointers(ids)).map((pointer) => [pointer.id, pointer]));
}

/**
 * The commits that an application's outcome holds for. A pointer moves only after each of its
 * applications was checked, so a later pointer speaks for all that needed no write of their own.
 */
export function checkedCommits(checked: Checked | undefined, pointers: Pointers): string[] | undefined {
  return checked?.sources?.map((source) => {
    const pointer = pointers.get(source.pointer);
    return pointer && pointer.fence > checked.fence ? pointer.commit : source.commit;
  });
}

/** One commit per source, for the manifests that are current. */
export function currentCommits(record: ApplicationRecord, pointers: Pointers): readonly string[] | undefined {
  return record.problem ? record.published?.commits : checkedCommits(record.checked, pointers);
}

/** Where an application's spec sends it, if anywhere. */
export function serverOf(
  { application }: ApplicationRecord,
  fleet: Pick<Fleet, "registrations">,
): string | undefined {
  return unlessFailing(() =>
    destinationServer(application.spec.destination, clustersOf(fleet.registrations)),
  );
}
