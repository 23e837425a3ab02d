import type { Command } from "commander";
import type { Applier } from "../../lib/argo/application/guard-settings.ts";
import { invalidInput } from "../../lib/base/failure.ts";
import { equal } from "../../lib/base/json.ts";
import type { ListedApplier } from "../../lib/service/access/appliers.ts";
import { table } from "../../lib/views/common/text.ts";
import { APPLIER_HELP, clusterArgument, example, format, repeatable } from "../options/flags.ts";
import { printReport, type ReportFormat, warn } from "../output/output.ts";
import { clusterAccess, nameOf, toApplier } from "../service/cluster-access.ts";

export function define(command: Command): void {
  command
    .description("list, add or remove those who may change what Git owns")
    .addArgument(clusterArgument())
    .argument("[applier...]", APPLIER_HELP)
    .option("--kind <kind>", "only this kind, such as Deployment or apps/Deployment (repeatable)", repeatable)
    .option(
      "--path <pointer>",
      "only this field, as a JSON pointer; * is any one step (repeatable)",
      repeatable,
    )
    .option("--remove", "stop trusting them; with --kind or --path, remove only that very entry")
    .addOption(format("text", "json"))
    .addHelpText(
      "after",
      example("driftgate trust in-cluster system:serviceaccount:keda:keda-operator --path /spec/replicas"),
    )
    .action(trust);
}

type Options = { kind?: string[]; path?: string[]; remove?: boolean; output: ReportFormat };

const isLimited = ({ kinds, paths }: Applier) => !!(kinds || paths);

async function trust(cluster: string, names: string[], options: Options): Promise<void> {
  if (names.length === 0 && (options.kind || options.path || options.remove))
    throw invalidInput("--kind, --path and --remove need an applier");
  const named = names.map((name) => toApplier(name, { kinds: options.kind, paths: options.path }));
  const access = clusterAccess(cluster);

  let reply = await (named.length > 0 && !options.remove ? access.trust(named) : access.appliers());
  if (options.remove) reply = await access.distrust(named.flatMap((each) => idsOf(each, reply.appliers)));
  for (const applier of named) warnOfWiderTrust(applier, reply.appliers, options);
  printReport(reply, options.output, () => listText(cluster, reply.appliers));
}

/** The ids of the entries to remove. A name without kinds or paths matches all of that applier's entries. */
function idsOf(applier: Applier, listed: readonly ListedApplier[]): string[] {
  const hasItsLimits = ({ kinds, paths }: Applier) =>
    equal(kinds, applier.kinds) && equal(paths, applier.paths);
  const entries = listed.filter(
    (entry) => nameOf(entry) === nameOf(applier) && (!isLimited(applier) || hasItsLimits(entry)),
  );
  const ids = entries.flatMap((entry) => (entry.source === "api" ? entry.id : []));
  if (ids.length > 0) return ids;
  throw invalidInput(
    entries.length > 0
      ? `${nameOf(applier)} is trusted by the cluster's Secret; change that and register it again`
      : `${nameOf(applier)} has no entry${isLimited(applier) ? " with these kinds and paths" : ""}`,
  );
}

/** Entries add up, so limiting or removing one may not have the effect that was meant. */
function warnOfWiderTrust(applier: Applier, listed: readonly ListedApplier[], { remove }: Options): void {
  const isUnlimited = listed.some((entry) => nameOf(entry) === nameOf(applier) && !isLimited(entry));
  if (isUnlimited && (remove || isLimited(applier)))
    warn(`another entry still trusts ${nameOf(applier)} without limits`);
}

function listText(cluster: string, appliers: readonly ListedApplier[]): string {
  if (appliers.length === 0) return `${cluster} trusts only Argo CD and the control plane`;
  const rows = appliers.map((applier) => [
    nameOf(applier),
    applier.kinds?.join(",") ?? "(all)",
    applier.paths?.join(",") ?? "(all)",
    applier.source === "secret" ? "the cluster's Secret" : "driftgate trust",
  ]);
  return table([["APPLIER", "KINDS", "PATHS", "FROM"], ...rows]).join("\n");
}
