import type { Command } from "commander";
import { example, format } from "../options/flags.ts";

/** The commands that have the running service apply or fetch what it would not by itself. */
export function addOperatorCommands(program: Command): void {
  program
    .command("sync")
    .description("apply an application now, on a cluster that has opted in to sync")
    .argument("<application>", "NAME, or NAMESPACE/NAME")
    .option("--dry-run", "have the API server check each write, and change nothing")
    .option("--prune", "also delete what driftgate applied and Git no longer has")
    .option("--rerun-hooks", "also run the hooks that have succeeded for these manifests")
    .option("--wait", "follow the sync to its end, past health checks, hooks and inputs")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate sync shop --prune --dry-run"))
    .action(async (name, options) => (await import("../commands/sync.ts")).sync(name, options));

  program
    .command("allow")
    .description("let the running service fetch from hosts that only a repository names")
    .argument("<host...>", "a name, with an optional scheme and port")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate allow charts.example.test ghcr.io"))
    .action(async (hosts, options) => (await import("../commands/allow.ts")).allow(hosts, options));
}
