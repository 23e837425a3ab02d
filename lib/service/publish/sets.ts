import { setConditions } from "../../argo/appset/status.ts";
import { equal } from "../../base/json.ts";
import { changesNothing, planSets, type SetPlan } from "../../desired/sets.ts";
import { timestamp } from "../../kube/manifest.ts";
import { outcomeOfProblem } from "../../plan/model/plan.ts";
import { idOf, ownerOf, setIdOf } from "../state/fleet.ts";
import type { ApplicationRecord, RunEntry, SetRecord } from "../state/records.ts";
import { writeAll } from "../state/write-all.ts";
import type { RunContext } from "./publish.ts";
import { tombstoneOf } from "./release.ts";

type Expansion = {
  readonly entries: readonly RunEntry[];
  readonly sets: readonly SetRecord[];
  /** Every application of these sets, as it is now stored. */
  readonly applications: ReadonlyMap<string, ApplicationRecord>;
};

/** The first stage of a run: brings the sets' Applications in line with their generators. */
export async function expandSets(records: readonly SetRecord[], context: RunContext): Promise<Expansion> {
  const { world, ports, run } = context;
  const plans = await planSets(records, world, ports);
  const applications = new Map(world.fleet.applications);
  for (const write of plans.flatMap(({ writes }) => writes)) applications.set(idOf(write), write);

  const sets: SetRecord[] = [];
  for (const plan of plans)
    sets.push(changesNothing(plan) ? plan.record : await publishSet(plan, applications, context));
  const ids = new Set(records.map(setIdOf));
  return {
    entries: sets.map((record) => report(record, run)),
    sets,
    applications: new Map([...applications].filter(([, record]) => ids.has(ownerOf(record) ?? ""))),
  };
}

/** In the order that an application is published in, and for the same reason. */
async function publishSet(
  plan: SetPlan,
  applications: ReadonlyMap<string, ApplicationRecord>,
  context: RunContext,
): Promise<SetRecord> {
  const { record, key, problem, writes } = plan;
  const { store, clock } = context.ports;
  const { lease, run } = context;
  const intent = [...new Set([...(record.intent ?? []), ...writes.map(idOf)])];
  await store.putSet({ ...record, intent }, lease.fence);
  await lease.confirm();

  const { namespace } = record.set.metadata;
  await writeAll(intent, (id) => {
    const application = applications.get(id);
    const absent = () =>
      tombstoneOf({ namespace, name: id.slice(namespace.length + 1) }, { kind: "set", set: setIdOf(record) });
    if (!application) return store.buryApplication(absent(), lease.fence, clock.now());
    // One that has since been registered directly may be in mid-publication, and has a higher fence already.
    return ownerOf(application) === setIdOf(record)
      ? store.putApplication(application, lease.fence)
      : Promise.resolve();
  });

  const at = clock.now();
  const conditionsSince =
    (equal(record.problem, problem) && record.expanded?.conditionsSince) || timestamp(at);
  const published: SetRecord = {
    removal: record.removal && "done",
    set: record.set,
    origin: record.origin,
    expanded: { key, run, at, conditionsSince },
    problem,
  };
  await store.putSet(published, lease.fence);
  return published;
}

function report({ set, expanded, problem, removal }: SetRecord, run: string): RunEntry {
  const { namespace, name } = set.metadata;
  if (removal) return { kind: "ApplicationSet", namespace, name, outcome: "planned", released: true };
  const patch =
    expanded?.run === run
      ? { status: { conditions: setConditions(problem, expanded.conditionsSince) } }
      : undefined;
  const entry = { kind: "ApplicationSet", namespace, name, patch } as const;
  if (!problem) return { ...entry, outcome: patch ? "planned" : "unaffected" };
  return {
    ...entry,
    outcome: outcomeOfProblem(problem),
    message: problem.message,
  };
}
