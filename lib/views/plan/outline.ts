import type { Assessment, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { type ApplicationRow, applicationRows, describeUntouched } from "./applications.ts";
import { type ConsequenceGroup, groupConsequences } from "./consequences.ts";
import { type FindingGroup, groupFindings } from "./findings.ts";
import { planSections, resourceSections, type Section } from "./sections.ts";
import { planVerdict, resourcesVerdict, type Verdict } from "./summary.ts";

/** What every view of a plan or a diff shows, in this order. Nothing in it is cut or escaped. */
export type Outline = {
  readonly verdict: Verdict;
  /** The gravest first, and the waived ones last. */
  readonly findings: readonly FindingGroup[];
  readonly consequences: readonly ConsequenceGroup[];
  /** The applications that the change touches, the gravest first. A diff has none. */
  readonly applications: readonly ApplicationRow[];
  /** One sentence on all the other applications. It may quote a repository. */
  readonly untouched?: string;
  readonly sections: readonly Section[];
};

export function planOutline(plan: Plan): Outline {
  return {
    verdict: planVerdict(plan),
    findings: groupFindings(plan.findings ?? []),
    consequences: groupConsequences(plan.consequences ?? []),
    applications: applicationRows(plan),
    untouched: describeUntouched(plan),
    sections: planSections(plan),
  };
}

export function resourcesOutline(
  resources: readonly Resource[],
  { findings = [], consequences = [] }: Partial<Assessment> = {},
): Outline {
  return {
    verdict: resourcesVerdict(resources, findings),
    findings: groupFindings(findings),
    consequences: groupConsequences(consequences),
    applications: [],
    sections: resourceSections(resources),
  };
}
