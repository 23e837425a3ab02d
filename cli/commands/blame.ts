import type { Command } from "commander";
import type { Blame } from "../../lib/service/queries/blame.ts";
import { blameText } from "../../lib/views/blame.ts";
import { example, format } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { clientFromEnvironment } from "../service/service-client.ts";

export function define(command: Command): void {
  command
    .description("show each field of an object with its owner: a commit and file, or a manager")
    .argument("<kind/name>", "as for kubectl, such as deploy/web")
    .option("-n, --namespace <name>", "the object's namespace, if several have one of that name")
    .option("--cluster <name>", "its cluster, if several have it")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate blame deployment/web -n shop"))
    .action(blame);
}

async function blame(
  object: string,
  { namespace, cluster, output }: { namespace?: string; cluster?: string; output: ReportFormat },
): Promise<void> {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(object) ?? [];
  if (!kind || !name)
    throw new Error("name the object as KIND/NAME, such as deployment/web; its namespace goes in -n");
  const query = new URLSearchParams({
    kind,
    name,
    ...(namespace && { namespace }),
    ...(cluster && { cluster }),
  });
  const reply = (await clientFromEnvironment().call(`/api/blame?${query}`)) as Blame;
  printReport(reply, output, blameText);
}
