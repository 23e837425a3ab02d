import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../../lib/argo/application/metadata.ts";
import { example, format, withKubeconfig } from "../../options/flags.ts";

export function define(command: Command): void {
  withKubeconfig(command)
    .description(
      "register a running Argo CD's Applications, sets, clusters and settings; repeat it to catch up",
    )
    .option("-n, --namespace <name>", "Argo CD's namespace", DEFAULT_NAMESPACE)
    .option("--credentials", "also send the credentials of repositories, clusters and generators")
    .option("--prune", "unregister what an import registered, and Argo CD no longer has")
    .option("--force", "go on although the last import read another Argo CD")
    .option("--dry-run", "show what would change, and change nothing")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate import --context prod --dry-run"))
    .action(async (options) => (await import("./import.ts")).importArgo(options));
}
