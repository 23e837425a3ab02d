import type { Application } from "../../argo/application/application.ts";
import type { Named } from "../../argo/application/metadata.ts";
import type { Reconciled } from "../state/batch-store.ts";
import type { ApplicationRecord, RunEntry } from "../state/records.ts";
import { publishedRevision } from "../state/revisions.ts";
import { publish, type RunContext } from "./publish.ts";
import { claimedIn } from "./revision.ts";

export function tombstoneOf(
  { namespace, name }: Named,
  origin: ApplicationRecord["origin"],
): ApplicationRecord {
  const application: Application = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { namespace, name },
    spec: {},
  };
  return { application, origin, removal: "done" };
}

export function releasedEntry({ application }: ApplicationRecord): RunEntry {
  const { namespace, name } = application.metadata;
  return { namespace, name, outcome: "planned", released: true };
}

/** Gives up all that a removed application claims. Nothing in a cluster is touched. */
export async function releaseApplication(
  record: ApplicationRecord,
  context: RunContext,
): Promise<Reconciled> {
  const claimed = claimedIn(await publishedRevision(context.ports.store, record)).map(({ id }) => id);
  const after = {
    ...tombstoneOf(record.application.metadata, record.origin),
    lastChange: { run: context.run },
    ...(record.published && { releasedRevision: record.published.number }),
  };
  await publish(
    { before: record, after, touched: [...new Set([...(record.intent ?? []), ...claimed])], claims: [] },
    context,
  );
  return { record: after, entry: releasedEntry(record) };
}
