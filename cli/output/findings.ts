import { printable } from "../../lib/base/printable.ts";
import { describeObject } from "../../lib/kube/manifest.ts";
import { failingFindings } from "../../lib/plan/checks/gate.ts";
import type { Plan } from "../../lib/plan/model/plan.ts";
import { counted } from "../../lib/views/common/text.ts";

/** Lines for stderr. There are none unless a finding fails the plan. */
export function describeFailingFindings(plan: Pick<Plan, "findings" | "failOn">): string[] {
  const lines = failingFindings(plan).map(({ severity, code, object, message, ...finding }) => {
    const place = [finding.installation, finding.cluster, finding.application].filter(Boolean).join(", ");
    return printable(`  ${severity} ${code}: ${describeObject(object)}${place && ` (${place})`} ${message}`);
  });
  if (lines.length === 0) return [];
  return [
    `the plan fails for ${counted(lines.length, "finding")} of severity ${plan.failOn} or higher:`,
    ...lines,
  ];
}
