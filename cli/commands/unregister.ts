import { invalidInput, within } from "../../lib/base/failure.ts";
import { own } from "../../lib/base/json.ts";
import { originsToAllow } from "../../lib/repository/hosts.ts";
import { nameOf, type ResourceName } from "../../lib/service/registry/names.ts";
import { unregisteredText } from "../../lib/views/registration.ts";
import { readResourceFiles } from "../input/resource-files.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { joinRuns, registryClient } from "../service/registry-client.ts";

type Options = { namespace: string; file?: string[]; all?: true; dryRun?: boolean; output: ReportFormat };

const KINDS: Readonly<Record<string, ResourceName["kind"]>> = {
  application: "Application",
  app: "Application",
  applicationset: "ApplicationSet",
  appset: "ApplicationSet",
  secret: "Secret",
  configmap: "ConfigMap",
  cm: "ConfigMap",
  host: "Host",
};

export async function unregister(names: string[], options: Options): Promise<void> {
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
