import { setConditions } from "../../argo/appset/status.ts";
import type { JsonObject } from "../../base/json.ts";
import { idOf, isLive, ownerOf } from "../../desired/fleet/fleet.ts";
import { type Plan, planOf, totalsOf } from "../../plan/model/plan.ts";
import { findRecord } from "../state/application-status.ts";
import { publishedRevision, revisionBefore } from "../state/fleet.ts";
import type { ApplicationRecord, Revision } from "../state/records.ts";
import type { FleetStore } from "../state/store.ts";

const HISTORY_PAGE = 20;

/**
 * The newest published revision whose number is at most `limit`. An interrupted run can leave a revision that was
 * never published, so one counts only if it is current, or another names it as `previous`.
 */
async function publishedUpTo(
  store: FleetStore,
  record: ApplicationRecord,
  limit = Number.POSITIVE_INFINITY,
): Promise<Revision | undefined> {
  const id = idOf(record);
  let number = record.published?.number;
  for (let above = limit; number !== undefined && above < number; ) {
    const later = await store.getRevisionAbove(id, above);
    if (!later) break;
    if (later.previous !== undefined && later.previous >= limit) number = later.previous;
    above = later.number;
  }
  while (number !== undefined) {
    const revision = await store.getRevision(id, number);
    if (number <= limit) return revision;
    number = revision.previous;
  }
  return undefined;
}

/** Published revisions, newest first, from number `from` or the current one. */
export async function getHistory(store: FleetStore, id: string, from?: number) {
  const record = await findRecord(store, id);
  if (!record) return undefined;
  const history = [];
  let revision = await publishedUpTo(store, record, from);
  while (revision) {
    const { number, previous, run, createdAt, revisions, renderers, objects } = revision;
    const plan = await store.getRevisionPlan(id, number);
    const summary = plan && totalsOf([plan]).summary;
    history.push({ number, createdAt, run, revisions, renderers, objects: objects.length, summary });
    if (history.length === HISTORY_PAGE && previous !== undefined) return { history, nextFrom: previous };
    revision = await revisionBefore(store, id, revision);
  }
  return { history };
}

export type History = NonNullable<Awaited<ReturnType<typeof getHistory>>>;

/** What one revision did to the one before it. */
export async function getRevisionPlan(
  store: FleetStore,
  id: string,
  number: number,
): Promise<Plan | undefined> {
  const [record, planned] = await Promise.all([findRecord(store, id), store.getRevisionPlan(id, number)]);
  if (!record || !planned) return undefined;
  const revision = await publishedUpTo(store, record, number);
  // An interrupted run may have stored a plan whose revision was never published.
  if (revision?.number !== number) return undefined;
  const earlier = await revisionBefore(store, id, revision);
  const [base, head] = [earlier?.revisions.join(", ") ?? "nothing", revision.revisions.join(", ")];
  return planOf({ base, head }, [planned]);
}

/** The objects that Git owns through this application, each with its file and commit. */
export async function getObjects(store: FleetStore, id: string) {
  const record = await findRecord(store, id);
  if (!record) return undefined;
  const objects = (await publishedRevision(store, record))?.objects ?? [];
  return { objects: objects.map(({ id, content, claim, ...object }) => object) };
}

/** The ApplicationSet with its conditions, and the Applications that it has generated. */
export async function getApplicationSet(store: FleetStore, id: string): Promise<JsonObject | undefined> {
  const record = await store.getSet(id);
  if (!record || !isLive(record)) return undefined;
  const resources = (await store.listApplications())
    .filter((generated) => isLive(generated) && ownerOf(generated) === id)
    .map(({ application: { kind, metadata } }) => ({
      group: "argoproj.io",
      version: "v1alpha1",
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
    }));
  const conditions = record.expanded ? setConditions(record.problem, record.expanded.conditionsSince) : [];
  return { ...record.set, status: { conditions, resources } };
}
