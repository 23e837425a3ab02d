import { compareText } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import {
  type ApplicationPlan,
  type ConditionalChanges,
  failsPlan,
  type Plan,
} from "../../plan/model/plan.ts";
import { failsSync, isDestructive, type Resource, withEditsJoined } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { type Block, type BlockItem, compareApplications, groupItems } from "./group.ts";
import { driftItems, type PlanItem, remark, resourceItem, waitItems } from "./item.ts";
import { shareChanges } from "./shared.ts";
import { UNTRIED } from "./untried.ts";

// The details of a plan, by topic.

export type Section = {
  readonly topic: "failures" | "refusals" | "destructive" | "changes" | "waits" | "drift" | "notes";
  readonly title: string;
  readonly blocks: readonly Block[];
};

/** Whether a view must show the section in the open, and never in a fold. */
export function isGrave({ topic }: Pick<Section, "topic">): boolean {
  return topic === "failures" || topic === "refusals" || topic === "destructive";
}

export function planSections(plan: Plan): Section[] {
  const applications = [...plan.applications].sort(compareApplications);
  const sections: Section[] = [
    {
      topic: "failures",
      title: "Could not be planned",
      blocks: groupItems(applications.filter(failsPlan), failureItems),
    },
    ...changeSections(groupItems(applications, changeItems)),
    { topic: "waits", title: "Waiting for inputs", blocks: groupItems(applications, waitItems) },
    {
      topic: "drift",
      title: "Drift, which is not part of this change",
      blocks: groupItems(applications, ({ drift = [] }) => driftItems(drift)),
    },
    {
      topic: "notes",
      title: "Notes",
      blocks: [{ members: [], items: planNotes(plan) }, ...groupItems(applications, noteItems)],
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

function changeSections(ungrouped: readonly Block[]): Section[] {
  const blocks = shareChanges(ungrouped);
  const topicOf = ({ destructive, refused }: BlockItem): Section["topic"] =>
    destructive ? "destructive" : refused ? "refusals" : "changes";
  const section = (topic: Section["topic"], title: string): Section => ({
    topic,
    title,
    blocks: blocks.map((block) => ({
      ...block,
      items: block.items.filter((item) => topicOf(item) === topic),
    })),
  });
  const refusals = blocks.flatMap(({ items }) => items.filter((item) => topicOf(item) === "refusals"));
  const grave = withoutEmpty([
    section("refusals", refusalsTitle(refusals)),
    section("destructive", "Destructive changes"),
  ]);
  return [...grave, section("changes", grave.length > 0 ? "Other changes" : "Changes")];
}

function refusalsTitle(items: readonly BlockItem[]): string {
  if (items.every(({ refused }) => refused === "maybe")) return "Changes that may make a sync fail";
  return `Changes that make a sync fail${items.some(({ refused }) => refused === "maybe") ? ", or may" : ""}`;
}

function refusalOf(resource: Resource): BlockItem["refused"] {
  if (failsSync(resource)) return "surely";
  return resource.refusal || resource.replacement?.sync === "fails" ? "maybe" : undefined;
}

const RANKS = { delete: 0, replace: 1, "may-replace": 2, create: 3, update: 4, same: 5 };

function resourceItems(resources: readonly Resource[]): BlockItem[] {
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
    .map((resource) => ({
      ...resourceItem(resource),
      refused: refusalOf(resource),
    }));
}

function conditionalItems({ apis, resources, failure }: ConditionalChanges): BlockItem[] {
  if (failure)
    return [causeItem({ message: failure }, "warning", `fails if the cluster has ${someOf(apis)}`)];
  const condition = `only if the cluster has ${someOf(apis)}`;
  return resourceItems(resources).map((item) => ({
    ...item,
    refused: undefined,
    condition,
    text: item.text ? `${condition}; ${item.text}` : condition,
  }));
}

function specItems({ kind, namespace, name, specChanges: changes }: ApplicationPlan): PlanItem[] {
  const application = { apiVersion: "argoproj.io/v1alpha1", kind: kind ?? "Application", namespace, name };
  return changes ? [resourceItem({ ...application, action: "update", changes })] : [];
}

function changeItems(application: ApplicationPlan): BlockItem[] {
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

function noteItems({ notes = [] }: ApplicationPlan): PlanItem[] {
  return notes.map((note) => remark("plain", note));
}

function planNotes({ notes, unread }: Plan): PlanItem[] {
  const title = `no application reads ${counted(unread.length, "changed file")}:`;
  return [
    ...notes.map((note) => remark("plain", note)),
    ...(unread.length > 0 ? [remark("plain", title, [...unread].sort(compareText))] : []),
  ];
}
