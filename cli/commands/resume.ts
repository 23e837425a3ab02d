import type { Command } from "commander";
import { printable } from "../../lib/base/printable.ts";
import type { ResumeReply } from "../../lib/service/access/pauses.ts";
import { example, format } from "../options/flags.ts";
import { printReport } from "../output/output.ts";
import { clientFromEnvironment } from "../service/service-client.ts";
import { type Options, pausePath, selfHealLines } from "./pause.ts";

export function define(command: Command): void {
  command
    .description("end a pause early")
    .argument("[application]", "NAME, or NAMESPACE/NAME")
    .addOption(format("text", "json"))
    .option("--cluster <name>", "end this cluster's pause instead")
    .addHelpText("after", example("driftgate resume shop"))
    .action(resume);
}

async function resume(application: string | undefined, options: Options): Promise<void> {
  const path = pausePath(application, options);
  const reply = (await clientFromEnvironment().send("DELETE", path)) as ResumeReply;
  const lines = [
    reply.ended ? printable(`Resumed ${reply.ended.kind} ${reply.ended.name}.`) : "It was not paused.",
    ...selfHealLines(
      "If you stopped Argo CD's sync, start it again:",
      reply.selfHeal.toReversed(),
      "restore",
    ),
  ];
  printReport(reply, options.output, () => lines.join("\n"));
}
