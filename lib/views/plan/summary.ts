import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { failingFindings } from "../../plan/checks/gate.ts";
import type { Finding } from "../../plan/model/finding.ts";
import { type ActionCounts, countActions, hasDifferences, type Plan } from "../../plan/model/plan.ts";
import { failsSync, isDestructive, type Resource, withEditsJoined } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { clip } from "./abbreviate.ts";
import { countFindings } from "./findings.ts";
import { describeUntried } from "./untried.ts";

/** Only `massDeletion` and `revisions` quote a repository. The rest is safe as Markdown and in a commit status. */
export type Verdict = {
  /** As in `1 create, 2 update; 9 unchanged`, or `No changes`. */
  readonly summary: string;
  /** Some application could not be planned. */
  readonly isIncomplete: boolean;
  readonly destructive: number;
  /** As in `1 error, 2 warnings`. Under `failOn`, it may go on with `; the plan fails on data-loss`. */
  readonly findings?: string;
  readonly massDeletion?: string;
  /** What was compared, and a sentence on what the plan rests on. A diff has neither. */
  readonly revisions?: Pick<Plan, "base" | "head">;
  readonly basis?: string;
};

const STATUS_LENGTH = 140;
const MAX_FAILING_CODES = 3;

const BASES = { live: "a live read", observed: "observed admission reviews", git: "Git alone" } as const;

/** In the words of the plan's items. An edited object with a hashed name is one update. */
export function actionCounts({ superseded = 0, blocked = 0, move = 0, ...counts }: ActionCounts): string[] {
  const shown = {
    create: counts.create - superseded,
    update: counts.update + superseded,
    replace: counts.replace - blocked,
    "must replace": blocked,
    "may replace": counts["may-replace"],
    delete: counts.delete - superseded,
    move,
  };
  return Object.entries(shown).flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : []));
}

function withUnchanged(totals: string, unchanged: number): string {
  return unchanged > 0 ? `${totals}; ${unchanged} unchanged` : totals;
}

export function resourcesSummary(resources: readonly Resource[]): string {
  const unchanged = resources.filter(({ action }) => action === "same").length;
  return withUnchanged(actionCounts(countActions(resources)).join(", ") || "No changes", unchanged);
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
  const conditional = trials.flatMap(({ resources }) => withEditsJoined(resources));
  const failures = trials.filter(({ failure }) => failure);
  const counts = [
    ...actionCounts(summary),
    ...lifecycles,
    ...[...updated].map(([noun, { length }]) => `${counted(length, noun)} updated`),
    ...(onlyHooks.length > 0 ? [`hooks run in ${counted(onlyHooks.length, "application")}`] : []),
    ...(conditional.length > 0 ? [`${counted(conditional.length, "conditional change")}`] : []),
    ...(failures.length > 0 ? [counted(failures.length, "conditional failure")] : []),
  ].join(", ");
  const refused = applications.filter(({ resources }) => resources.some(failsSync)).length;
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

export function planVerdict(plan: Plan): Verdict {
  const { base, head, summary, massDeletion } = plan;
  return {
    summary: planSummary(plan),
    isIncomplete: summary.failed > 0,
    destructive: summary.destructive,
    findings: findingsOf(plan),
    massDeletion,
    revisions: { base, head },
    basis: planBasis(plan),
  };
}

function findingsOf(plan: Plan): string | undefined {
  const counts = countFindings(plan.findings ?? []);
  const codes = new Set(failingFindings(plan).map(({ code }) => code));
  return codes.size > 0 ? `${counts}; the plan fails on ${someOf([...codes], MAX_FAILING_CODES)}` : counts;
}

export function resourcesVerdict(resources: readonly Resource[], findings: readonly Finding[]): Verdict {
  return {
    summary: resourcesSummary(resources),
    isIncomplete: false,
    destructive: resources.filter(isDestructive).length,
    findings: countFindings(findings),
  };
}

/** For a commit status. `totals` takes the place of the plan's own counts. */
export function planHeadline(plan: Plan, totals?: string): string {
  const counts = totals === undefined ? { summary: planTotals(plan) } : { summary: totals, destructive: 0 };
  return headlineOf({ ...planVerdict(plan), ...counts });
}

/** The verdict in one short line. The findings come first, since a long line is cut at its end. */
export function headlineOf({ summary, destructive, findings, massDeletion }: Verdict): string {
  const parts = [
    massDeletion && "Mass deletion!",
    findings && `Findings: ${findings}.`,
    summary,
    destructive > 0 && `(${destructive} destructive)`,
  ];
  return clip(parts.filter(Boolean).join(" "), STATUS_LENGTH);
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
