import { type Command, InvalidArgumentError } from "commander";
import { example, format } from "../options/flags.ts";

const UNIT_SECONDS: Readonly<Record<string, number>> = { d: 86_400, h: 3600, m: 60, s: 1 };

function duration(text: string): number {
  if (!/^(\d+[dhms])+$/.test(text))
    throw new InvalidArgumentError("Expected a time such as 30m, 2h or 1h30m.");
  const parts = [...text.matchAll(/(\d+)(.)/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** The commands of whoever is on call. They talk to the running service. */
export function addGuardCommands(program: Command): void {
  const ofApplication = (name: string, ...moreFormats: string[]) =>
    program
      .command(name)
      .argument("[application]", "NAME, or NAMESPACE/NAME")
      .addOption(format("text", "json", ...moreFormats));

  ofApplication("status", "patch")
    .description("show applications, pauses, drift, and what the guard denied or warned of")
    .addHelpText(
      "after",
      example(
        'driftgate status shop\n  kubectl patch application shop -n argocd --type merge -p "$(driftgate status shop -o patch)"',
      ),
    )
    .action(async (name, options) => (await import("../commands/status.ts")).status(name, options));

  ofApplication("pause")
    .description("let every change to an application or a cluster through, for a while")
    .option("--cluster <name>", "pause this whole cluster instead")
    .requiredOption("--for <time>", "how long, such as 30m or 2h; 7d at most", duration)
    .requiredOption("--reason <text>", "why; it is recorded with each write")
    .option("--by <name>", "who pauses; by default your user name")
    .addHelpText("after", example('driftgate pause shop --for 30m --reason "checkout is down"'))
    .action(async (name, options) => (await import("../commands/pause.ts")).pause(name, options));

  ofApplication("resume")
    .description("end a pause early")
    .option("--cluster <name>", "end this cluster's pause instead")
    .addHelpText("after", example("driftgate resume shop"))
    .action(async (name, options) => (await import("../commands/pause.ts")).resume(name, options));

  program
    .command("blame")
    .description("show each field of an object with its owner: a commit and file, or a manager")
    .argument("<kind/name>", "as for kubectl, such as deploy/web")
    .option("-n, --namespace <name>", "the object's namespace, if several have one of that name")
    .option("--cluster <name>", "its cluster, if several have it")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate blame deployment/web -n shop"))
    .action(async (object, options) => (await import("../commands/blame.ts")).blame(object, options));
}
