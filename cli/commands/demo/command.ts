import type { Command } from "commander";
import { example, format } from "../../options/flags.ts";

export function define(command: Command): void {
  command
    .description("show a merge generator, a plan and the guard at work; needs only git")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate demo"))
    .action(async (options) => (await import("./demo.ts")).demo(options));
}
