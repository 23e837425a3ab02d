import type { Command } from "commander";
import { example, format, withKubeconfig } from "../../options/flags.ts";

export function define(command: Command): void {
  withKubeconfig(command)
    .description("check tools, credentials, webhooks, clusters and the last import, and say how to mend each")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate doctor --context prod"))
    .action(async (options) => (await import("./doctor.ts")).doctor(options));
}
