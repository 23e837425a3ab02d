#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { packageFile } from "./input/package-files.ts";
import { EXIT_ERROR } from "./output/exit-codes.ts";

/** In the order of `--help`. Each module declares its command's flags, help and action. */
const COMMANDS: Record<string, () => Promise<{ define(command: Command): void }>> = {
  generate: () => import("./commands/generate/command.ts"),
  render: () => import("./commands/render/command.ts"),
  merge: () => import("./commands/merge.ts"),
  diff: () => import("./commands/diff/command.ts"),
  plan: () => import("./commands/plan/command.ts"),
  ci: () => import("./commands/ci/command.ts"),
  init: () => import("./commands/init/command.ts"),
  history: () => import("./commands/history.ts"),
  import: () => import("./commands/import/command.ts"),
  register: () => import("./commands/register.ts"),
  unregister: () => import("./commands/unregister.ts"),
  doctor: () => import("./commands/doctor/command.ts"),
  status: () => import("./commands/status.ts"),
  pause: () => import("./commands/pause.ts"),
  resume: () => import("./commands/resume.ts"),
  blame: () => import("./commands/blame.ts"),
  sync: () => import("./commands/sync.ts"),
  allow: () => import("./commands/allow.ts"),
  connect: () => import("./commands/connect/command.ts"),
  disconnect: () => import("./commands/disconnect.ts"),
  tokens: () => import("./commands/tokens.ts"),
  revoke: () => import("./commands/revoke.ts"),
  trust: () => import("./commands/trust.ts"),
  "api-tokens": () => import("./commands/api-tokens.ts"),
  dev: () => import("./commands/dev.ts"),
  demo: () => import("./commands/demo/command.ts"),
};

const program = new Command("driftgate")
  .description("Tells what a Git change does to Kubernetes clusters, and keeps them that way.")
  .version(JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version)
  .exitOverride();

// To start quickly, load only the command that is run. The help and "did you mean" need them all.
const [first = ""] = process.argv.slice(2);
const needsAll = !Object.hasOwn(COMMANDS, first) && !["--version", "-V"].includes(first);
for (const [name, load] of Object.entries(COMMANDS)) {
  if (needsAll || name === first) (await load()).define(program.command(name));
}

// A reader such as `head` may stop early. That is no error, and must not hide one.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" && process.exitCode !== EXIT_ERROR ? 0 : EXIT_ERROR),
);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message.
  if (!(error instanceof CommanderError))
    console.error(`driftgate: ${error instanceof Error ? error.message : error}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR;
}
