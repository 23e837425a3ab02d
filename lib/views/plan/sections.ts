import { compareText } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import {
  type ApplicationPlan,
  type ConditionalChanges,
  failsPlan,
  type Plan,
} from "../../plan/model/plan.ts";
import { isDestructive, type Resource, withEditsJoined } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { type Block, compareApplications, groupItems } from "./group.ts";
import { driftItems, type PlanItem, remark, resourceItem, waitItems } from "./item.ts";
import { UNTRIED } from "./untried.ts";

// The details of a plan, by topic.

export type Section = {
  readonly topic: "failures" | "refusals" | "destructive" | "changes" | "waits" | "drift" | "notes";
  readonly title?: string;
  readonly blocks: readonly Block[];
};

export function planSections(plan: Plan): Section[] {
  const applications = [...plan.applications].sort(compareApplications);
  const sections: Section[] = [
    {
      topic: "failures",
      title: "Could not be planned",
      blocks: groupItems(applications.filter(failsPlan), failureItems),
    },
    ...changeSections(groupItems(applications, changeItems), plan.summary.failed > 0),
    { topic: "waits", title: "Waiting for inputs", blocks: groupItems(applications, waitItems) },
    {
      topic: "drift",
      title: "Drift, which is not part of this change",
      blocks: groupItems(applications, ({ drift = [] }) => driftItems(drift)),
    },
    {
      topic: "notes",
      title: "Notes",
      blocks: [{ members: [], items: planNotes(plan) }, ...noteBlocks(applications)],
    },
  ];
  return withoutEmpty(sections);
}

export function resourceSections(resources: readonly Resource[]): Section[] {
  return withoutEmpty(changeSections([{ members: [], items: resourceItems(resources) }]));
}

function withoutEmpty(sections: readonly Section[]): Section[] {
  return sections
    .map((section) => ({ ...section, blocks: section.blocks.filter(({ items }) => items.length > 0) }))
    .filter(({ blocks }) => blocks.length > 0);
}

function changeSections(blocks: readonly Block[], followsFailures = false): Section[] {
  const only = (wanted: boolean, isRefused = false) =>
    blocks.map(({ members, items }) => ({
      members,
      items: items.filter(
        ({ destructive = false, blocked }) => destructive === wanted && !!blocked === isRefused,
      ),
    }));
  const isMixed = blocks.some(({ items }) => items.some(({ destructive }) => destructive));
  // A single block has its destructive items first already.
  if (blocks.length === 1 && !followsFailures)
    return [{ topic: isMixed ? "destructive" : "changes", blocks }];
  return [
    { topic: "refusals", title: "Changes that make a sync fail", blocks: only(false, true) },
    { topic: "destructive", title: "Destructive changes", blocks: only(true) },
    { topic: "changes", title: isMixed ? "Other changes" : "Changes", blocks: only(false) },
  ];
}

const RANKS = { delete: 0, replace: 1, "may-replace": 2, create: 3, update: 4, same: 5 };

function resourceItems(resources: readonly Resource[]): PlanItem[] {
  return withEditsJoined(resources)
    .filter(
      ({ action, refusal, warnings, movedFrom }) =>
        action !== "same" || refusal || warnings?.length || movedFrom,
    )
    .sort(
      (a, b) =>
        Number(isDestructive(b)) - Number(isDestructive(a)) ||
        RANKS[a.action] - RANKS[b.action] ||
        compareText(a.kind, b.kind) ||
        compareText(a.namespace, b.namespace) ||
        compareText(a.name, b.name) ||
        compareText(a.apiVersion, b.apiVersion),
    )
    .map(resourceItem);
}

function conditionalItems({ apis, resources, failure }: ConditionalChanges): PlanItem[] {
  if (failure)
    return [causeItem({ message: failure }, "warning", `fails if the cluster has ${someOf(apis)}`)];
  const condition = `only if the cluster has ${someOf(apis)}`;
  return resourceItems(resources).map((item) => ({
    ...item,
    text: item.text ? `${condition}; ${item.text}` : condition,
  }));
}

function specItems({ kind, namespace, name, specChanges: changes }: ApplicationPlan): PlanItem[] {
  const application = { apiVersion: "argoproj.io/v1alpha1", kind: kind ?? "Application", namespace, name };
  return changes ? [resourceItem({ ...application, action: "update", changes })] : [];
}

function changeItems(application: ApplicationPlan): PlanItem[] {
  const { resources, conditional = [], untried, lifecycle, deferred, hooks = [] } = application;
  const items = [
    ...resourceItems(resources),
    ...specItems(application),
    ...conditional.flatMap(conditionalItems),
  ];
  if (untried) {
    const text = "its inputs change, and whether its objects do cannot be told";
    items.push(
      remark(
        "warning",
        text,
        untried.map((code) => `${code}: ${UNTRIED[code].explanation}`),
      ),
    );
  }
  if (lifecycle === "added") items.unshift(remark("add", "the application is added"));
  if (lifecycle === "removed") {
    const destructive = resources.some(isDestructive);
    items.unshift({ ...remark("remove", "the application is removed"), destructive });
  }
  if (deferred) items.push(remark("warning", deferred.message));
  const occasion = lifecycle === "removed" ? "deletion" : "sync";
  return [...items, ...hooks.map((hook) => remark("quiet", `runs on ${occasion}: ${hook}`))];
}

function causeItem(
  { message = "no cause was given" }: Pick<ApplicationPlan, "message">,
  tone: PlanItem["tone"],
  lead: string,
) {
  const [first, ...rest] = message.trim().split(/\r?\n/);
  return remark(tone, `${lead}: ${first}`, rest);
}

function failureItems(application: ApplicationPlan): PlanItem[] {
  return [causeItem(application, "warning", application.outcome)];
}

const MAX_UNTOUCHED_CAUSES = 5;
const MAX_UNTOUCHED_NAMES = 20;

/** Failures that the change does not touch must not bury it. Past a few causes, only the applications' names are given. */
function noteBlocks(applications: readonly ApplicationPlan[]): Block[] {
  const commonestFirst = groupItems(applications, untouchedItems).toReversed();
  const folded = new Set(
    commonestFirst
      .slice(MAX_UNTOUCHED_CAUSES)
      .flatMap(({ members }) => members.map(({ application }) => application)),
  );
  const blocks = groupItems(applications, (application) => [
    ...(folded.has(application) ? [] : untouchedItems(application)),
    ...(application.notes ?? []).map((note) => remark("plain", note)),
  ]);
  if (folded.size === 0) return blocks;
  const names = [...new Set([...folded].map(({ name }) => name))].sort(compareText);
  const text = `${counted(folded.size, "more application")} cannot be planned with or without this change: ${someOf(names, MAX_UNTOUCHED_NAMES)}`;
  return [...blocks, { members: [], items: [remark("quiet", text)] }];
}

function untouchedItems(application: ApplicationPlan): PlanItem[] {
  const lead = `${application.outcome === "failed" ? "fails" : "unsupported"} with or without this change`;
  return application.untouched ? [causeItem(application, "quiet", lead)] : [];
}

function planNotes({ notes, unread }: Plan): PlanItem[] {
  const title = `no application reads ${counted(unread.length, "changed file")}:`;
  return [
    ...notes.map((note) => remark("plain", note)),
    ...(unread.length > 0 ? [remark("plain", title, [...unread].sort(compareText))] : []),
  ];
}
