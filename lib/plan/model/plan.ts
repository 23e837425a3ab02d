import type { FailureCode, FailureKind } from "../../base/failure.ts";
import type { Untried, Warning } from "../../base/warning.ts";
import type { Unsatisfied } from "../../dataflow/resolve.ts";
import type { Consequence } from "./consequence.ts";
import type { Finding, Severity } from "./finding.ts";
import { type Action, type Change, isBlocked, isDestructive, type Resource } from "./resource.ts";

/** A field whose value in the cluster differs from the base, whatever the change does. The next sync puts it back. */
export type PlannedDrift = {
  /** As in `Deployment shop/web`. */
  readonly object: string;
  /** Absent if the whole object is missing. */
  readonly path?: string;
  /** Texts that are safe to show. `live` is absent where only its difference is known. */
  readonly git?: string;
  readonly live?: string;
  /** Who changed it, if that is known. */
  readonly by?: string;
};

/** What else the change does if the cluster has APIs that a chart asks for, and that nothing shows. */
export type ConditionalChanges = {
  /** As in `monitoring.coreos.com/v1`. */
  readonly apis: readonly string[];
  readonly resources: readonly Resource[];
  /** Why the application fails on such a cluster, where the base does not. */
  readonly failure?: string;
};

/** Why no automated sync starts. The plan's resources are then what the next sync does. */
export type Deferral = {
  readonly code: "no-difference" | "already-synced" | "sync-window" | "skip-reconcile";
  readonly message: string;
};

/** What the change does to one application. */
export type ApplicationPlan = {
  /** The Argo CD installation that it belongs to, if the plan covers several. */
  readonly installation?: string;
  /** Absent for an Application. A set is listed if it fails, and a set or a project that is a root if it changes. */
  readonly kind?: "ApplicationSet" | "AppProject";
  readonly namespace: string;
  readonly name: string;
  /** `unaffected` means that its spec and the content of its inputs are unchanged. `unsupported` is valid, but beyond driftgate. */
  readonly outcome: "planned" | "unaffected" | "unsupported" | "failed";
  /** Why it failed, or is unsupported. */
  readonly code?: FailureCode;
  /** The cause that `code` names, for people. */
  readonly message?: string;
  /** It fails in the same way without this change, so the plan stands. */
  readonly untouched?: true;
  /** Its destination. */
  readonly cluster?: string;
  /** Set if the change adds or removes the application itself. */
  readonly lifecycle?: "added" | "removed";
  /** Objects that stay the same are left out, and counted in `unchanged`, unless the sync fails at them. */
  readonly resources: readonly Resource[];
  /** How many of its objects stay the same. */
  readonly unchanged: number;
  readonly conditional?: readonly ConditionalChanges[];
  /** Set if its inputs change and no object is seen to: what may hide a change. It counts as a difference. */
  readonly untried?: readonly Untried[];
  /** The changes to its own spec, outside its sources. A parent's plan shows those of a child. */
  readonly specChanges?: readonly Change[];
  /** Its unchanged hooks, which its sync or its deletion runs all the same, as in `Job shop/migrate (PreSync)`. */
  readonly hooks?: readonly string[];
  readonly deferred?: Deferral;
  readonly drift?: readonly PlannedDrift[];
  /** `observed` is by admission reviews. Absent unless it is `planned`. */
  readonly restsOn?: "git" | "observed" | "live";
  readonly warnings?: readonly Warning[];
  /** The messages of `warnings`. */
  readonly notes?: readonly string[];
  /** The inputs that are not known to be met now. Empty unless it is `planned`. */
  readonly unsatisfied: readonly Unsatisfied[];
};

/** What follows from a change, beyond its differences. */
export type Assessment = {
  /** The risks that the change introduces, the gravest first. */
  readonly findings: readonly Finding[];
  /** Which images change, and which workloads restart or do not. */
  readonly consequences: readonly Consequence[];
};

export type ActionCounts = Readonly<Record<Exclude<Action, "same">, number>> & {
  /** An object that only changes applications counts here, and not as a `delete`. Release 0.1.0 stored no `move`. */
  readonly move?: number;
  /** How many pairs of a `create` and a `delete` are one edited object with a hashed name. Absent if none is. */
  readonly superseded?: number;
  /** How many of `replace` make the sync fail, and so delete nothing. Absent if none does. */
  readonly blocked?: number;
};

/**
 * What a change to a repository does to its applications. The plan of one revision in an application's history has no
 * findings or consequences, nor has a plan that release 0.1.0 stored.
 */
export type Plan = Partial<Assessment> & {
  /** What was compared: commits, or words such as `the working tree`. */
  readonly base: string;
  /** What `base` was compared with, in the same form. */
  readonly head: string;
  readonly applications: readonly ApplicationPlan[];
  /** How many objects have each action, how many changes are `destructive`, and how many applications `failed`. */
  readonly summary: ActionCounts & Readonly<Record<"same" | "destructive" | "failed", number>>;
  /** Why this looks like a mass deletion, if it does. */
  readonly massDeletion?: string;
  /** A finding of this severity or higher fails the plan, unless it is waived. */
  readonly failOn?: Severity;
  /** Changed files that nothing reads. */
  readonly unread: readonly string[];
  /** Those of `unread` that look like manifests or values. With any of these, the plan does not say "No changes". */
  readonly unreadManifests?: readonly string[];
  readonly warnings?: readonly Warning[];
  /** The messages of `warnings`. */
  readonly notes: readonly string[];
};

const MASS_APPLICATIONS = 3;
export const MASS_OBJECTS = 20;

/** Whether an application keeps the plan from being whole. */
export function failsPlan({ outcome, untouched }: ApplicationPlan): boolean {
  return (outcome === "failed" || outcome === "unsupported") && !untouched;
}

export function changesObjects({ resources, hooks, lifecycle, conditional }: ApplicationPlan): boolean {
  return resources.length > 0 || !!hooks || !!lifecycle || !!conditional;
}

export function hasDifferences({ applications }: Pick<Plan, "applications">): boolean {
  return applications.some((plan) => changesObjects(plan) || plan.specChanges || plan.untried);
}

export function planOf(labels: Pick<Plan, "base" | "head">, applications: readonly ApplicationPlan[]): Plan {
  return { ...labels, applications, ...totalsOf(applications), unread: [], warnings: [], notes: [] };
}

export function withWarnings<Subject extends Pick<Plan, "warnings">>(
  subject: Subject,
  more: readonly Warning[],
) {
  const warnings = [...(subject.warnings ?? []), ...more];
  return { ...subject, warnings, notes: warnings.map(({ message }) => message) };
}

export function countActions(resources: readonly Resource[]): ActionCounts {
  const count = (action: Action) => resources.filter((resource) => resource.action === action).length;
  const move = resources.filter(({ removal }) => removal?.fate === "moved").length;
  const superseded = resources.filter(({ supersededBy }) => supersededBy).length;
  const blocked = resources.filter(isBlocked).length;
  return {
    create: count("create"),
    update: count("update"),
    replace: count("replace"),
    "may-replace": count("may-replace"),
    delete: count("delete") - move,
    move,
    ...(superseded > 0 && { superseded }),
    ...(blocked > 0 && { blocked }),
  };
}

export function totalsOf(applications: readonly ApplicationPlan[]): Pick<Plan, "summary" | "massDeletion"> {
  const resources = applications.flatMap((application) => application.resources);
  const summary = {
    ...countActions(resources),
    same: applications.reduce((sum, { unchanged }) => sum + unchanged, 0),
    destructive: resources.filter(isDestructive).length,
    failed: applications.filter(failsPlan).length,
  };
  const massDeletion = massDeletionAmong(applications);
  return { summary, ...(massDeletion && { massDeletion }) };
}

/** Whether it counts towards a mass deletion. */
export function isLeaving({ action, hook, removal, supersededBy }: Resource): boolean {
  return action === "delete" && !hook && !supersededBy && removal?.fate !== "moved";
}

/** What an application loses. A removed one also deletes what another takes from it, if it acts first. */
export function lossesOf({ resources, lifecycle }: ApplicationPlan): Resource[] {
  return resources.filter((each) => isLeaving(each) || (lifecycle === "removed" && each.removal?.racesMove));
}

/** Whether an application loses all of several objects. A removed one that leaves them running does not. */
export function losesAll(plan: ApplicationPlan): boolean {
  const { lifecycle, resources, unchanged } = plan;
  if (lifecycle !== "removed")
    return !lifecycle && unchanged === 0 && resources.length > 1 && resources.every(isLeaving);
  return lossesOf(plan).filter((each) => isDestructive(each) || each.removal?.racesMove).length > 1;
}

/** Why these applications have a mass deletion by its size, whatever each of them keeps. */
export function largeDeletionAmong(applications: readonly ApplicationPlan[]): string | undefined {
  const removed = applications.filter(({ lifecycle }) => lifecycle === "removed").length;
  const losses = applications.flatMap(lossesOf);
  if (removed >= MASS_APPLICATIONS && losses.length > 0)
    return `${removed} applications are removed, with ${losses.length} objects`;
  if (losses.length < MASS_OBJECTS) return undefined;
  const isMoving = losses.some(({ removal }) => removal?.racesMove);
  return `${losses.length} objects ${isMoving ? "may be deleted" : "leave Git"}`;
}

function massDeletionAmong(applications: readonly ApplicationPlan[]): string | undefined {
  const emptied = applications.find(losesAll);
  return (
    largeDeletionAmong(applications) ??
    (emptied && `application ${emptied.name} loses all its ${lossesOf(emptied).length} objects`)
  );
}

/** The outcome of an application or a set that has this problem. */
export function outcomeOfProblem({ kind }: { readonly kind: FailureKind }): "unsupported" | "failed" {
  return kind === "unsupported" ? "unsupported" : "failed";
}
