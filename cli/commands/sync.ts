import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { at, textAt } from "../../lib/base/json.ts";
import { printable } from "../../lib/base/printable.ts";
import type { SyncReport, SyncRequest } from "../../lib/service/state/sync-store.ts";
import { syncText } from "../../lib/views/sync.ts";
import { example, format } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

export function define(command: Command): void {
  command
    .description("apply an application now, on a cluster that has opted in to sync")
    .argument("<application>", "NAME, or NAMESPACE/NAME")
    .option("--dry-run", "have the API server check each write, and change nothing")
    .option("--prune", "also delete what driftgate applied and Git no longer has")
    .option("--rerun-hooks", "also run the hooks that have succeeded for these manifests")
    .option("--wait", "follow the sync to its end, past health checks, hooks and inputs")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate sync shop --prune --dry-run"))
    .action(sync);
}

type Options = Partial<SyncRequest> & { wait?: boolean; output: ReportFormat };
type Client = ReturnType<typeof clientFromEnvironment>;

const POLL_MILLISECONDS = 1000;

async function sync(application: string, { wait, output, ...request }: Options): Promise<void> {
  const client = clientFromEnvironment();
  const run = await client.ended(client.call(applicationPath(application, "/sync"), JSON.stringify(request)));
  if (!run.sync) throw new Error(run.message ?? `run ${run.id} ended without a sync`);
  const report = wait ? await awaitEnd(application, run.sync, client) : run.sync;
  printReport(report, output, syncText);
  if (report.phase === "Failed") throw new Error(`the sync of ${application} failed: ${report.message}`);
}

/** Progress goes to stderr, and only if that is a terminal. */
async function awaitEnd(application: string, first: SyncReport, { call }: Client): Promise<SyncReport> {
  let { phase, message } = first;
  for (let shown = ""; phase === "Running"; ) {
    if (process.stderr.isTTY && message !== shown) console.error(printable(message));
    shown = message;
    await sleep(POLL_MILLISECONDS);
    const state = at(await call(applicationPath(application, "")), "status", "operationState");
    message = textAt(state, "message") ?? "the application no longer syncs";
    phase = (["Running", "Succeeded"] as const).find((known) => known === textAt(state, "phase")) ?? "Failed";
  }
  const resources = first.resources.filter(({ action }) => first.phase !== "Running" || action !== "wait");
  return { ...first, phase, message, resources };
}
