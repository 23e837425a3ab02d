import { groupBy } from "../../base/json.ts";
import { hasDifferences, type Plan } from "../../plan/model/plan.ts";
import type { Action, Resource } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { clip } from "./abbreviate.ts";
import { describeUntried } from "./untried.ts";

// Nothing here quotes a repository, so all of it is safe as Markdown and in a commit status.

const ACTIONS = ["create", "update", "replace", "may-replace", "delete", "move"] as const;
const STATUS_LENGTH = 140;

const BASES = { live: "a live read", observed: "observed admission reviews", git: "Git alone" } as const;

export function actionCounts(count: (action: Action | "move") => number | undefined): string[] {
  return ACTIONS.filter(count).map((action) => `${count(action)} ${action.replace("-", " ")}`);
}

function withUnchanged(totals: string, unchanged: number): string {
  return unchanged > 0 ? `${totals}; ${unchanged} unchanged` : totals;
}

export function resourcesSummary(resources: readonly Resource[]): string {
  const count = (action: Action | "move") =>
    resources.filter((resource) => resource.action === action).length;
  return withUnchanged(actionCounts(count).join(", ") || "No changes", count("same"));
}

function planTotals({ summary, applications, unreadManifests = [] }: Plan): string {
  const lifecycles = (["added", "removed"] as const).flatMap((lifecycle) => {
    const { length } = applications.filter((application) => application.lifecycle === lifecycle);
    return length > 0 ? [`${counted(length, "application")} ${lifecycle}`] : [];
  });
  const updated = groupBy(
    applications.filter(({ specChanges }) => specChanges),
    ({ kind }) => kind ?? "application",
  );
  const onlyHooks = applications.filter(
    ({ hooks, resources, lifecycle }) => hooks && resources.length === 0 && !lifecycle,
  );
  const trials = applications.flatMap(({ conditional = [] }) => conditional);
  const conditional = trials.flatMap(({ resources }) => resources);
  const failures = trials.filter(({ failure }) => failure);
  const counts = [
    ...actionCounts((action) => summary[action]),
    ...lifecycles,
    ...[...updated].map(([noun, { length }]) => `${counted(length, noun)} updated`),
    ...(onlyHooks.length > 0 ? [`hooks run in ${counted(onlyHooks.length, "application")}`] : []),
    ...(conditional.length > 0 ? [`${counted(conditional.length, "conditional change")}`] : []),
    ...(failures.length > 0 ? [counted(failures.length, "conditional failure")] : []),
  ].join(", ");
  const refused = applications.filter(({ resources }) =>
    resources.some(({ refusal, refusedIf }) => refusal && !refusedIf),
  ).length;
  const deferred = applications.filter((application) => application.deferred).length;
  const totals = [
    counts,
    refused > 0 && `the sync of ${counted(refused, "application")} will fail`,
    deferred > 0 && `no sync starts for ${counted(deferred, "application")}`,
    describeUntried(applications),
  ]
    .filter(Boolean)
    .join("; ");
  if (summary.failed > 0) {
    const failed = `Incomplete: ${counted(summary.failed, "application")} could not be planned`;
    return totals ? `${failed}; elsewhere ${totals}` : failed;
  }
  if (unreadManifests.length === 0) return totals || "No changes";
  const unread = `application reads ${counted(unreadManifests.length, "changed manifest")}`;
  return totals ? `${totals}; no ${unread}` : `No ${unread}`;
}

export function planSummary(plan: Plan): string {
  const { failed, same } = plan.summary;
  return withUnchanged(planTotals(plan), failed > 0 && !hasDifferences(plan) ? 0 : same);
}

/** For a commit status. */
export function planHeadline(plan: Plan): string {
  const { destructive } = plan.summary;
  const totals = `${planTotals(plan)}${destructive > 0 ? ` (${destructive} destructive)` : ""}`;
  return clip(plan.massDeletion ? `Mass deletion! ${totals}` : totals, STATUS_LENGTH);
}

/** A sentence that says what the plan rests on. Undefined if no application was planned. */
export function planBasis({ applications }: Plan): string | undefined {
  const bases = Object.entries(BASES).flatMap(([basis, words]) => {
    const { length } = applications.filter(({ restsOn }) => restsOn === basis);
    return length > 0 ? [{ words, length }] : [];
  });
  const listed = bases.map(({ words, length }) =>
    bases.length > 1 ? `${words} (${counted(length, "application")})` : words,
  );
  return listed.length > 0 ? `This plan rests on ${listed.join(", and on ")}.` : undefined;
}
