import type { Command } from "commander";
import { invalidInput } from "../../lib/base/failure.ts";
import { readToken } from "../../lib/guard/registration.ts";
import { clusterArgument, example, format } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { clusterAccess } from "../service/cluster-access.ts";

export function define(command: Command): void {
  command
    .description("revoke admission tokens; a cluster that still uses one is no longer guarded")
    .addArgument(clusterArgument())
    .argument("[id...]", "as driftgate tokens lists them")
    .option("--old", "all but the newest")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate revoke in-cluster --old"))
    .action(revoke);
}

type Options = { output: ReportFormat };

async function revoke(cluster: string, ids: string[], options: Options & { old?: boolean }): Promise<void> {
  if (ids.length > 0 === !!options.old) throw invalidInput("give either the ids of tokens or --old");
  // Ids travel in the URL, which a proxy may log.
  if (ids.some(readToken))
    throw invalidInput("give the token's id, which driftgate tokens lists, not the token");
  const reply = await clusterAccess(cluster).revoke(options.old ? "old" : ids);
  printReport(
    reply,
    options.output,
    () => `revoked ${reply.revoked.map(({ id }) => id).join(", ") || "nothing"}`,
  );
}
