import { remember } from "../../base/concurrency.ts";
import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import type { ApplicationPlan, PlannedDrift } from "../../plan/model/plan.ts";
import { type Action, isBlocked, isDestructive, type Resource } from "../../plan/model/resource.ts";
import { PAIR_WIDTH, shorten } from "./abbreviate.ts";
import { summariseCrd } from "./crds.ts";
import { changeDetails, type Detail, type Tone } from "./detail.ts";

// The items that plan views show, before any abbreviation. Two items are equal only if they mean the same.

export type { Detail, Tone };

/** One object with its changes, or one remark with its details. */
export type PlanItem = {
  readonly tone: Tone;
  readonly object?: Pick<Resource, "action" | "apiVersion" | "kind" | "namespace" | "name">;
  /** The remark, or for an object the reason for its action. */
  readonly text: string;
  readonly details: readonly Detail[];
  readonly destructive?: boolean;
  /** Only a replacement can make the change, and the sync fails instead. */
  readonly blocked?: true;
};

const TONES: Record<Action, Tone> = {
  create: "add",
  update: "change",
  replace: "remove",
  "may-replace": "warning",
  delete: "remove",
  same: "quiet",
};

const WAIT_VERBS = { waiting: "waits for", unreadable: "may wait for", invalid: "cannot use" };
const FATES = { pruned: "pruned", left: "left running", moved: "moved" };

export function remark(tone: Tone, text: string, details: readonly string[] = []): PlanItem {
  return { tone, text, details: details.map((label) => ({ tone: "plain", label })) };
}

/** For one of the resources that `withEditsJoined` gives. */
export function resourceItem(resource: Resource): PlanItem {
  const {
    action,
    apiVersion,
    kind,
    namespace,
    name,
    unstable,
    supersedes,
    removal,
    warnings = [],
  } = resource;
  const destructive = isDestructive(resource);
  const blocked = isBlocked(resource);
  const { changes, details: ofSchema } = summariseCrd(resource);
  // In order of importance, since a short view keeps only the first details.
  const details: Detail[] = [];
  for (const change of changes) if (change.forces) details.push(...changeDetails(change));
  for (const label of consequencesOf(resource)) details.push({ tone: "warning", label });
  for (const warning of warnings) details.push({ tone: "warning", label: `warning: ${warning}` });
  for (const detail of ofSchema) details.push(detail);
  for (const change of changes) if (!change.forces && !change.follows) details.push(...changeDetails(change));
  if (supersedes && removal?.fate === "left")
    details.push({ tone: "quiet", label: `the old one is left running: ${removal.reason}` });
  if (unstable?.length)
    details.push({ tone: "quiet", label: `differs on every render: ${unstable.join(", ")}` });
  return {
    tone: blocked ? "warning" : action === "delete" && !destructive ? "change" : TONES[action],
    object: { action, apiVersion, kind, namespace, name },
    text: reasonsFor(resource).join("; "),
    details,
    destructive,
    ...(blocked && { blocked }),
  };
}

function reasonsFor(resource: Resource): string[] {
  const { action, changes, hook, removal, replacement, supersedes, movedFrom, cause } = resource;
  const unexplained = action === "delete" && !hook ? ["no longer in Git"] : [];
  const fate = removal ? [`${FATES[removal.fate]}: ${removal.reason}`] : unexplained;
  const followed = [...new Set(changes.flatMap(({ follows = [] }) => follows))];
  return [
    ...(hook ? [`${`${hook.join(", ")} hook`.trim()}: ${roleOf(hook, action)}`] : []),
    ...(replacement?.sync === "fails"
      ? [isBlocked(resource) ? "the sync leaves it as it is" : "the sync does not delete it"]
      : []),
    // The hashes are left out, so that one edit reads the same in every overlay.
    ...(supersedes ? ["its name gets a new hash"] : fate),
    ...(followed.length > 0 ? [`uses the edited ${someOf(followed)}`] : []),
    ...(movedFrom ? [`moved from ${movedFrom}`] : []),
    ...(cause ? [cause] : []),
  ];
}

function roleOf(phases: readonly string[], action: Action): string {
  if (phases.includes("Skip")) return "never applied";
  if (action === "delete") return "no longer runs";
  if (phases.length > 0 && phases.every((phase) => phase.endsWith("Delete"))) return "runs on deletion";
  return phases.join() === "SyncFail" ? "runs if the sync fails" : "runs on sync";
}

function consequencesOf(resource: Resource): string[] {
  const { action, replacement, refusal, refusedIf, dataAtRisk } = resource;
  const said = refusal ? [`${refusedIf ? `if ${refusedIf}, ` : ""}the sync will fail: ${refusal}`] : [];
  const condition = action === "may-replace" ? "if so, " : "";
  if (replacement?.sync === "recreates") said.push(`${condition}the sync deletes and recreates it`);
  if (replacement?.sync === "fails")
    said.push(
      `${condition}the sync will fail${replacement.remedy ? `; to get it through, ${replacement.remedy}` : ""}`,
    );
  if (dataAtRisk && isDestructive(resource)) said.push(`data at risk: ${dataAtRisk}`);
  return said;
}

/** One item for each waiting consumer. An unreadable input is left out, unless the change writes its consumer. */
export function waitItems({ unsatisfied, resources }: ApplicationPlan): PlanItem[] {
  const written = new Set(resources.map(({ kind, name }) => `${kind} ${name}`));
  const byConsumer = new Map<string, string[]>();
  for (const { to, state, reason } of unsatisfied) {
    const consumer = `${to.kind} ${to.name}`;
    if (state === "unreadable" && !written.has(consumer)) continue;
    const target = to.fieldPaths.length > 0 ? ` (for ${to.fieldPaths.join(", ")})` : "";
    remember(byConsumer, consumer, () => []).push(`${WAIT_VERBS[state]} ${reason}${target}`);
  }
  return [...byConsumer].map(([consumer, lines]) => remark("plain", consumer, lines));
}

export function driftItems(drift: readonly PlannedDrift[]): PlanItem[] {
  return [...groupBy(drift, ({ object }) => object)].map(([object, fields]) => ({
    tone: "plain",
    text: object,
    details: fields.map(driftDetail),
  }));
}

function driftDetail({ path, git, live, by }: PlannedDrift): Detail {
  const detail = { tone: "plain", note: by && `by ${by}` } as const;
  if (path === undefined) return { ...detail, label: "missing from the cluster" };
  // Each view shows where two long values differ.
  if (git && live && Math.max(git.length, live.length) > PAIR_WIDTH)
    return { ...detail, label: `${path}, from Git to the cluster`, old: git, new: live };
  const inGit = git === undefined ? "" : `, ${shorten(git, PAIR_WIDTH)} in Git`;
  return { ...detail, label: `${path}: ${shorten(live ?? "differs", PAIR_WIDTH)} in the cluster${inGit}` };
}
