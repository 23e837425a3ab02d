import pLimit from "p-limit";
import type { Named } from "../../argo/application/metadata.ts";
import { clusterNameOf } from "../../argo/installation/clusters.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import { Failure } from "../../base/failure.ts";
import { compareText, equal } from "../../base/json.ts";
import { applicationId } from "../../kube/identity.ts";
import { withPaths } from "../../repository/changed-files.ts";
import { diffApplication } from "../application.ts";
import { type ApplicationPlan, outcomeOfProblem, type Plan, totalsOf } from "../model/plan.ts";
import { describeBlindBase, unreadFiles, withBlindSpots } from "./blind-spots.ts";
import { findMoves, removalOfDefinition } from "./moves.ts";
import { type Changed, type Pair, pairUp, sortOut } from "./pairs.ts";
import type { PlanPorts, RepositoryChange, Side } from "./ports.ts";
import { takeSnapshot, withoutFormerChildren } from "./roots.ts";
import type { Snapshot } from "./snapshot.ts";

export type Planned = { readonly plan: Plan; readonly base: Snapshot; readonly head: Snapshot };

const AT_ONCE = 16;
const NOTHING = { resources: [], unchanged: 0, unsatisfied: [] };

/** What a change to one repository does to every application that the roots lead to. */
export async function planChange(change: RepositoryChange, ports: PlanPorts): Promise<Planned> {
  const snapshotOf = ({ roots, commit, tree }: Side, base?: Snapshot) =>
    takeSnapshot({ roots, base, view: { follows: change.follows, commit, tree: withPaths(tree) } }, ports);
  const base = await snapshotOf(change.base);
  const head = await snapshotOf(
    { ...change.head, roots: withoutFormerChildren(change.head.roots, change.base.roots, base) },
    base,
  );
  const sorted = await sortOut(pairUp(base, head), { change, base, head }, ports);

  const clusters = clustersOf([...head.fleet.registrations, ...base.fleet.registrations]);
  const clusterNames = new Map(
    [...new Set(sorted.map(({ pair }) => pair.present.server))].map((server) => [
      server,
      clusterNameOf(server, clusters),
    ]),
  );
  const heading = ({ present, old, next }: Pair) => {
    const { namespace, name } = present.application.metadata;
    const lifecycle = !old ? ("added" as const) : !next ? ("removed" as const) : undefined;
    return { namespace, name, cluster: clusterNames.get(present.server) || undefined, lifecycle };
  };
  const changed = sorted.filter((each) => each.state === "changed");
  const moves = findMoves(changed);

  async function planChanged({ pair, old, next, notes }: Changed): Promise<ApplicationPlan> {
    const { arriving, leaving } = moves.get(pair.id) ?? {};
    const record = next ? undefined : base.fleet.applications.get(pair.id);
    const removal = record && removalOfDefinition(record, base.fleet, head.fleet);
    const arrivals = [...(arriving?.values() ?? [])].map(({ object }) => object);
    const existing = next && {
      ...next,
      objects: [...(old?.server === next.server ? old.objects : []), ...arrivals],
    };
    const diff = await ports.contain(
      ports
        .see(existing ?? old, next)
        .then((sight) => diffApplication({ old, next, arriving, leaving, removal, sight })),
    );
    if (diff instanceof Failure) return failed(heading(pair), diff, false);
    const remarks = [...notes, ...diff.notes];
    return {
      ...heading(pair),
      outcome: "planned",
      ...diff,
      notes: remarks.length > 0 ? remarks : undefined,
    };
  }

  let done = 0;
  const planned = await pLimit(AT_ONCE).map(sorted, async (each): Promise<ApplicationPlan> => {
    if (each.state === "unaffected") return { ...heading(each.pair), outcome: "unaffected", ...NOTHING };
    if (each.state === "failed") return failed(heading(each.pair), each.failure, each.untouched);
    return planChanged(each).finally(() => ports.progress?.("comparing", ++done, changed.length));
  });

  const unread = await unreadFiles(change, [base, head], sorted);
  const applications = withBlindSpots([...failedSets(base, head, change), ...planned], head, unread).sort(
    (a, b) => compareText(applicationId(a), applicationId(b)),
  );
  const plan = {
    base: change.base.label,
    head: change.head.label,
    applications,
    ...totalsOf(applications),
    unread,
    notes: [
      ...head.duplicates.map((name) => `${name} is defined twice; only the first counts`),
      ...describeKept(head),
      ...describeBlindBase(base, head),
    ],
  };
  return { plan, base, head };
}

function failed(
  heading: Named & Pick<ApplicationPlan, "kind" | "cluster">,
  failure: Failure,
  untouched: boolean,
): ApplicationPlan {
  return {
    ...heading,
    outcome: outcomeOfProblem(failure),
    message: failure.message,
    ...(untouched && { untouched }),
    ...NOTHING,
  };
}

function failedSets(base: Snapshot, head: Snapshot, { files }: RepositoryChange): ApplicationPlan[] {
  return [...head.expansions].flatMap(([id, { set, applications: failure, read }]) => {
    if (!(failure instanceof Failure)) return [];
    const old = base.expansions.get(id);
    const failedAlike =
      old?.applications instanceof Failure &&
      equal(old.set, set) &&
      old.applications.message === failure.message;
    const { namespace, name } = set.metadata;
    return failed(
      { kind: "ApplicationSet", namespace, name },
      failure,
      failedAlike && !files.some((file) => read.has(file) || old.read.has(file)),
    );
  });
}

function describeKept({ expansions }: Snapshot): string[] {
  return [...expansions].flatMap(([id, { kept }]) =>
    kept.length > 0
      ? `ApplicationSet ${id} no longer generates ${kept.join(", ")}, but its applicationsSync policy deletes nothing`
      : [],
  );
}
