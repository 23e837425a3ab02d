import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../lib/argo/application/metadata.ts";
import { invalidInput, within } from "../../lib/base/failure.ts";
import { own } from "../../lib/base/json.ts";
import { originsToAllow } from "../../lib/repository/hosts.ts";
import { nameOf, type ResourceName } from "../../lib/service/registry/names.ts";
import { unregisteredText } from "../../lib/views/registration.ts";
import { readResourceFiles } from "../input/resource-files.ts";
import { example, format, repeatable } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { joinRuns, registryClient } from "../service/registry-client.ts";

export function define(command: Command): void {
  command
    .description("forget registrations, their credentials and what they make; deletes nothing in a cluster")
    .argument("[name...]", "an application, or KIND/NAME of an applicationset, secret, configmap or host")
    .option("-n, --namespace <name>", "their namespace", DEFAULT_NAMESPACE)
    .option("-f, --file <file>", "whatever this file would register (repeatable)", repeatable)
    .option("--all", "everything; every cluster must be disconnected first")
    .option("--dry-run", "show what would be forgotten, and change nothing")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate unregister shop applicationset/fleet --dry-run"))
    .action(unregister);
}

type Options = { namespace: string; file?: string[]; all?: true; dryRun?: boolean; output: ReportFormat };

const KINDS: Readonly<Record<string, ResourceName["kind"]>> = {
  application: "Application",
  app: "Application",
  applicationset: "ApplicationSet",
  appset: "ApplicationSet",
  appproject: "AppProject",
  projectlist: "ProjectList",
  secret: "Secret",
  configmap: "ConfigMap",
  cm: "ConfigMap",
  configmanagementplugin: "ConfigManagementPlugin",
  pluginsources: "PluginSources",
  host: "Host",
};

async function unregister(names: string[], options: Options): Promise<void> {
  const { namespace, file = [], all, dryRun } = options;
  if (names.length + file.length > 0 === !!all) throw invalidInput("give either names, --file or --all");
  const client = registryClient();
  const named = [
    ...names.flatMap((name) => within(name, () => parseName(name, namespace))),
    ...readResourceFiles(file).map(({ resource }) => nameOf(resource)),
  ];
  if (!all && named.length === 0) throw invalidInput(`nothing to unregister in ${file.join(", ")}`);

  const { pages, ...removal } = await client.remove({ ...(all ? { all } : { resources: named }), dryRun });
  const report = { dryRun: !!dryRun, ...removal, ...joinRuns(pages) };
  printReport(report, options.output, unregisteredText);
}

/** `NAME` and `NAMESPACE/NAME` are applications, as for every other command. */
function parseName(text: string, namespace: string): ResourceName[] {
  const [, first = "", rest] = /^([^/]*)(?:\/(.*))?$/s.exec(text) ?? [];
  const kind = rest === undefined ? undefined : own(KINDS, first.toLowerCase());
  if (kind === "Host") return originsToAllow(rest ?? "").map((name) => ({ kind, namespace: "", name }));
  const [, where = namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(kind ? (rest ?? "") : text) ?? [];
  if (!name) throw invalidInput("expected NAME or KIND/NAME");
  return [{ kind: kind ?? "Application", namespace: where, name }];
}
