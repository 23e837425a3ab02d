import type { ApplicationPlan, Assessment, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { describeUntouched } from "../plan/applications.ts";
import { summariseCrd } from "../plan/crds.ts";
import { changeDetails } from "../plan/detail.ts";
import { type Block, compareApplications, groupItems } from "../plan/group.ts";
import { type PlanItem, remark, resourceItem } from "../plan/item.ts";
import { type Outline, planOutline, resourcesOutline } from "../plan/outline.ts";

/** The outline, and what it only summarises. A page has room for both. */
export type Unabridged = Outline & {
  /** The changes that a CRD's summary stands for. */
  readonly crds: readonly Block[];
  /** Why applications that the change does not touch cannot be planned. */
  readonly untouchedFailures: readonly Block[];
};

export function unabridgedPlan(plan: Plan): Unabridged {
  const applications = plan.applications.toSorted(compareApplications);
  return {
    ...planOutline(plan),
    untouched: describeUntouched(plan, "for different causes"),
    crds: groupItems(applications, ({ resources, conditional = [] }) =>
      [resources, ...conditional.map((trial) => trial.resources)].flat().flatMap(crdItems),
    ),
    untouchedFailures: groupItems(applications, untouchedItems),
  };
}

export function unabridgedDiff(resources: readonly Resource[], assessment?: Assessment): Unabridged {
  const items = resources.flatMap(crdItems);
  return {
    ...resourcesOutline(resources, assessment),
    crds: items.length > 0 ? [{ members: [], items }] : [],
    untouchedFailures: [],
  };
}

function crdItems(resource: Resource): PlanItem[] {
  const shown = new Set(summariseCrd(resource).changes);
  const summarised = resource.changes.filter((change) => !shown.has(change));
  if (summarised.length === 0) return [];
  return [{ ...resourceItem(resource), details: summarised.flatMap((change) => changeDetails(change)) }];
}

function untouchedItems({ untouched, outcome, message = "" }: ApplicationPlan): PlanItem[] {
  const [first, ...rest] = message.trim().split(/\r?\n/);
  return untouched ? [remark("quiet", `${outcome}: ${first}`, rest)] : [];
}
