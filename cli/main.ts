#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { addAccessCommands } from "./groups/access.ts";
import { addGuardCommands } from "./groups/guard.ts";
import { addLocalCommands } from "./groups/local.ts";
import { addOfflineCommands } from "./groups/offline.ts";
import { addOnboardingCommands } from "./groups/onboarding.ts";
import { addOperatorCommands } from "./groups/operator.ts";
import { addPlanCommands } from "./groups/plan.ts";
import { packageFile } from "./input/package-files.ts";
import { EXIT_ERROR } from "./output/exit-codes.ts";

// Each command loads its own code, so that none pays for another's.
const program = new Command("driftgate")
  .description("Tells what a Git change does to Kubernetes clusters, and keeps them that way.")
  .version(JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version)
  .exitOverride();

addOfflineCommands(program);
addPlanCommands(program);
addOnboardingCommands(program);
addGuardCommands(program);
addOperatorCommands(program);
addAccessCommands(program);
addLocalCommands(program);

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? 0 : EXIT_ERROR),
);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message.
  if (!(error instanceof CommanderError))
    console.error(`driftgate: ${error instanceof Error ? error.message : error}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR;
}
