import { type Command, InvalidArgumentError } from "commander";
import { example, format } from "../options/flags.ts";

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected 0 to 65535.");
  return Number(text);
}

/** The commands that run the service on this machine. */
export function addLocalCommands(program: Command): void {
  program
    .command("dev")
    .description("run the whole service on 127.0.0.1, without AWS")
    .option("--port <number>", "the port to listen on; 0 takes a free one", port, 8080)
    .option("--data <dir>", "where the table and the secrets are kept", ".driftgate")
    .option("--tls-cert <file>", "serve HTTPS, which an API server requires, with this PEM certificate")
    .option("--tls-key <file>", "the certificate's PEM key")
    .addOption(format("text", "json"))
    .addHelpText("after", example("DRIFTGATE_API_TOKEN=local driftgate dev --port 8080 --data .driftgate"))
    .action(async (options) => (await import("../commands/dev.ts")).dev(options));

  program
    .command("demo")
    .description("show a merge generator, a plan and the guard at work; needs only git")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate demo"))
    .action(async (options) => (await import("../commands/demo/demo.ts")).demo(options));
}
