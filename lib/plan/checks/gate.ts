// Decides which findings are waived, and which fail a plan. The CLI and the service both ask here.

import { compileGlob } from "../../base/glob.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Mask } from "../../secrets/mask.ts";
import { maskRecord } from "../../secrets/records.ts";
import { type Finding, SEVERITIES } from "../model/finding.ts";
import type { Plan } from "../model/plan.ts";
import type { Rules, Waiver } from "../model/rules.ts";

export type Circumstances = {
  /** The installation of the findings that name none, as in a plan that covers only one. */
  readonly installation?: string;
  readonly mask: Mask;
};

/** Marks the findings that a waiver covers, and notes the severity from which the others fail the plan. */
export function withRules(
  plan: Plan,
  { failOn, waivers = [] }: Rules,
  { installation, mask }: Circumstances,
): Plan {
  const tests = waivers.map(toTest);
  const findings = plan.findings?.map((finding) => {
    const placed = { ...finding, installation: finding.installation ?? installation };
    const waiver = waivers[tests.findIndex((covers) => covers(placed))];
    if (!waiver) return finding;
    return { ...finding, waived: waiver.reason ? maskRecord({ reason: waiver.reason }, mask) : {} };
  });
  return { ...plan, ...(findings && { findings }), ...(failOn && { failOn }) };
}

/** Without `failOn`, no finding fails a plan. */
export function failingFindings({ findings = [], failOn }: Pick<Plan, "findings" | "failOn">): Finding[] {
  if (!failOn) return [];
  return findings.filter(
    ({ severity, waived }) => !waived && SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(failOn),
  );
}

function toTest(waiver: Waiver): (finding: Finding) => boolean {
  const isObject = compileGlob(waiver.object);
  const isApplication = compileGlob(waiver.application ?? "*");
  const isCluster = compileGlob(waiver.cluster ?? "*");
  const isInstallation = compileGlob(waiver.installation ?? "*");
  return ({ code, object, application = "", cluster = "", installation = "" }) =>
    code === waiver.code &&
    isObject(describeObject(object)) &&
    isApplication(waiver.application?.includes("/") ? application : application.replace(/^.*\//, "")) &&
    isCluster(cluster) &&
    isInstallation(installation);
}
