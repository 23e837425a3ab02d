import type { Command } from "commander";
import { example, withApplicationFiles } from "../../options/flags.ts";

export function define(command: Command): void {
  withApplicationFiles(command)
    .description("print the Applications that ApplicationSets generate")
    .option("--explain", "print each row instead, and which generator gave each value")
    .addHelpText("after", example("driftgate generate sets.yaml --clusters clusters.yaml"))
    .action(async (files, options) => (await import("./generate.ts")).generate(files, options));
}
