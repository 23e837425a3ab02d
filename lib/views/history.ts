import type { Plan } from "../plan/model/plan.ts";
import type { History } from "../service/queries/applications.ts";
import { shortRevision, table } from "./common/text.ts";
import { actionCounts } from "./plan/summary.ts";

export function historyText({ history, nextFrom }: History): string {
  if (history.length === 0) return "It has no revision yet.";
  const rows = history.map(({ number, createdAt, revisions, summary }) => [
    `${number}`,
    createdAt,
    revisions.map(shortRevision).join(","),
    describeTotals(summary),
  ]);
  const more = nextFrom === undefined ? [] : [`For earlier ones, add --from ${nextFrom}`];
  return [...table([["REVISION", "TIME", "COMMITS", "PLAN"], ...rows]), ...more].join("\n");
}

export function describeTotals(summary: Plan["summary"] | undefined): string {
  if (!summary) return "not stored";
  if (summary.failed > 0) return "could not be planned";
  return actionCounts(summary).join(", ") || "no object changes";
}
