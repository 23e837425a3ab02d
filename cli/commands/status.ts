import type { Command } from "commander";
import { sendablePatch, wholeStatusPatch } from "../../lib/argo/application/status.ts";
import { invalidInput } from "../../lib/base/failure.ts";
import { objectAt, stringifyJson, without } from "../../lib/base/json.ts";
import type { Overview } from "../../lib/service/queries/overview.ts";
import { statusText } from "../../lib/views/status.ts";
import { example, format } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

export function define(command: Command): void {
  command
    .description("show applications, pauses, drift, and what the guard denied or warned of")
    .argument("[application]", "NAME, or NAMESPACE/NAME")
    .addOption(format("text", "json", "patch"))
    .option("--whole", "with -o patch: the whole status, for an Application that no Argo CD keeps")
    .addHelpText(
      "after",
      example(
        'driftgate status shop\n  kubectl patch application shop -n argocd --type merge -p "$(driftgate status shop -o patch)"',
      ),
    )
    .action(status);
}

async function status(
  application: string | undefined,
  options: { output: ReportFormat | "patch"; whole?: boolean },
): Promise<void> {
  const { call } = clientFromEnvironment();
  if (options.output === "patch") {
    if (!application) throw invalidInput("-o patch is for one application: name it");
    const found = objectAt(await call(applicationPath(application, "")), "status");
    const whole = wholeStatusPatch(found);
    const patch = options.whole ? whole : sendablePatch(whole);
    // Only a run knows when conditions come and go, so beside Argo CD this patch leaves them alone.
    const keepsConditions = options.whole || found.operationState;
    return console.log(stringifyJson({ status: keepsConditions ? patch : without(patch, ["conditions"]) }));
  }
  if (options.whole) throw invalidInput("--whole goes with -o patch");
  let overview = (await call(
    application ? applicationPath(application, "/overview") : "/api/status",
  )) as Overview;
  while (overview.nextOffset) {
    const { applications, nextOffset } = (await call(
      `/api/status?offset=${overview.nextOffset}`,
    )) as Overview;
    overview = { ...overview, applications: [...overview.applications, ...applications], nextOffset };
  }
  printReport(overview, options.output, statusText);
}
