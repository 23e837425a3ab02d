import { stringifyJson } from "../../lib/base/json.ts";

export type ReportFormat = "text" | "json";

/** `text` is worked out only if it is wanted. */
export function printReport<Report>(
  report: Report,
  format: ReportFormat,
  text: (report: Report) => string,
): void {
  console.log(format === "json" ? stringifyJson(report) : text(report));
}
