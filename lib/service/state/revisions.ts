import { idOf } from "../../desired/fleet/fleet.ts";
import type { ApplicationRecord, Revision } from "./records.ts";
import type { FleetStore } from "./store.ts";

export async function publishedRevision(
  store: FleetStore,
  record: ApplicationRecord,
): Promise<Revision | undefined> {
  return record.published && store.getRevision(idOf(record), record.published.number);
}

/** Goes back from `latest` past whatever `run` has published, in an earlier round or attempt. */
export async function revisionBeforeRun(
  store: FleetStore,
  application: string,
  latest: Revision | undefined,
  run: string,
): Promise<Revision | undefined> {
  let revision = latest;
  while (revision?.run === run) revision = await revisionBefore(store, application, revision);
  return revision;
}

export async function revisionBefore(
  store: FleetStore,
  id: string,
  { previous }: Revision,
): Promise<Revision | undefined> {
  return previous === undefined ? undefined : store.getRevision(id, previous);
}
