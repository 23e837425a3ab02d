import { outcomesText } from "../../lib/views/run.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { clientFromEnvironment } from "../service/service-client.ts";

export async function allow(hosts: string[], options: { output: ReportFormat }): Promise<void> {
  const { call, ended } = clientFromEnvironment();
  const run = await ended(call("/api/hosts", JSON.stringify({ hosts })));
  if (run.state === "failed") throw new Error(run.message);
  printReport(run, options.output, () => `allowed ${hosts.join(", ")}\n${outcomesText(run)}`.trim());
}
