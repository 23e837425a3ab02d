import { setTimeout as sleep } from "node:timers/promises";
import { at, textAt } from "../../lib/base/json.ts";
import { printable } from "../../lib/base/printable.ts";
import type { SyncReport, SyncRequest } from "../../lib/service/state/sync-store.ts";
import { syncText } from "../../lib/views/sync.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

type Options = Partial<SyncRequest> & { wait?: boolean; output: ReportFormat };
type Client = ReturnType<typeof clientFromEnvironment>;

const POLL_MILLISECONDS = 1000;

export async function sync(application: string, { wait, output, ...request }: Options): Promise<void> {
  const client = clientFromEnvironment();
  const run = await client.ended(client.call(applicationPath(application, "/sync"), JSON.stringify(request)));
  if (!run.sync) throw new Error(run.message ?? `run ${run.id} ended without a sync`);
  const report = wait ? await awaitEnd(application, run.sync, client) : run.sync;
  printReport(report, output, syncText);
  if (report.phase === "Failed") throw new Error(`the sync of ${application} failed: ${report.message}`);
}

/** What it waits for goes to stderr, so that stdout stays one value. */
async function awaitEnd(application: string, first: SyncReport, { call }: Client): Promise<SyncReport> {
  let { phase, message } = first;
  for (let shown = ""; phase === "Running"; ) {
    if (message !== shown) console.error(printable(message));
    shown = message;
    await sleep(POLL_MILLISECONDS);
    const state = at(await call(applicationPath(application, "")), "status", "operationState");
    message = textAt(state, "message") ?? "the application no longer syncs";
    phase = (["Running", "Succeeded"] as const).find((known) => known === textAt(state, "phase")) ?? "Failed";
  }
  const resources = first.resources.filter(({ action }) => first.phase !== "Running" || action !== "wait");
  return { ...first, phase, message, resources };
}
