import { statusPatch } from "../../lib/argo/application/status.ts";
import { invalidInput } from "../../lib/base/failure.ts";
import { objectAt, stringifyJson } from "../../lib/base/json.ts";
import type { Overview } from "../../lib/service/queries/overview.ts";
import { statusText } from "../../lib/views/status.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

export async function status(
  application: string | undefined,
  options: { output: ReportFormat | "patch" },
): Promise<void> {
  const { call } = clientFromEnvironment();
  if (options.output === "patch") {
    if (!application) throw invalidInput("-o patch is for one application: name it");
    const found = objectAt(await call(applicationPath(application, "")), "status");
    return console.log(stringifyJson(statusPatch(found)));
  }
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
