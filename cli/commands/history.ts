import type { Plan } from "../../lib/plan/model/plan.ts";
import type { History } from "../../lib/service/queries/applications.ts";
import { historyText } from "../../lib/views/history.ts";
import { type PlanFormat, printPlan } from "../output/plan.ts";
import { printReport } from "../output/report.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

export async function history(
  application: string,
  revision: string | undefined,
  { from, output }: { from?: string; output: PlanFormat },
): Promise<void> {
  const { call } = clientFromEnvironment();
  if (revision !== undefined)
    return printPlan((await call(applicationPath(application, "/plan", { revision }))) as Plan, output);
  if (output === "markdown") throw new Error("only a revision's plan can be printed as markdown");
  const listed = (await call(applicationPath(application, "/history", from ? { from } : {}))) as History;
  printReport(listed, output, historyText);
}
