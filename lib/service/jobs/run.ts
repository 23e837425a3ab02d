import { openWorld } from "../clusters/context.ts";
import { handOverPull } from "../forge/hand-over.ts";
import { type PushReport, pushReportOf } from "../forge/push-statuses.ts";
import type { Lease } from "../ports/lease.ts";
import type { Ports } from "../ports/ports.ts";
import { repairAdoption } from "../publish/children.ts";
import { completePatches } from "../publish/complete-patches.ts";
import type { Progress } from "../publish/publish.ts";
import { applyRegistrations } from "../publish/registrations.ts";
import { releasedEntry } from "../publish/release.ts";
import { initialScope, setsInScope } from "../publish/scope.ts";
import type { TimeBudget } from "../publish/time-budget.ts";
import { idOf, loadFleet, setIdOf } from "../state/fleet.ts";
import type { QueuedRun, RunResult } from "../state/records.ts";
import { writeAll } from "../state/write-all.ts";
import { handOverSyncs } from "../sync/hand-over.ts";
import { fleetFor, keepFleet, takeOverFleet } from "./kept-fleet.ts";
import { settle } from "./settle.ts";

const MAX_ATTEMPTS_TO_REGISTER = 10;

/** `pushReport` is for the forge, once the lease is released. */
export type Executed = RunResult & { readonly pushReport?: PushReport };

/** Reconciles what a run concerns, then moves the pointers. Safe to repeat from any point. */
export async function executeRun(
  ports: Ports,
  run: QueuedRun,
  lease: Lease,
  budget: TimeBudget,
): Promise<Executed> {
  const { store } = ports;
  const [stored, adoption] = await Promise.all([
    fleetFor(run, store, lease.fence),
    store.getAdoptionIntent(),
  ]);
  if (adoption) await repairAdoption(adoption, stored, ports, lease.fence);
  const world = await openWorld(ports, await applyRegistrations(store, stored, run, lease.fence));

  const progress: Progress = {
    resumed: run.attempts > 0,
    applications: new Map(),
    sets: new Map(),
    moves: new Map(),
  };
  const scope = {
    applications: initialScope(run.trigger, world).map(idOf),
    sets: setsInScope(run.trigger, world.fleet).map(setIdOf),
    inputs: run.trigger.kind === "inputs" ? run.trigger.applications : [],
  };
  const fleet = await settle(scope, progress, { ports, run: run.id, lease, world, budget });

  const { pointers, pushReport } = await pushReportOf(run, progress, fleet, ports);
  if (pointers.size > 0) await lease.confirm();
  await writeAll(pointers.values(), (pointer) => store.putPointer(pointer));
  const after = { ...fleet, pointers: new Map([...fleet.pointers, ...pointers]) };
  keepFleet(after, store, lease.fence);
  const releasedEarlier = stored.tombstones.filter(
    (record) => record.lastChange?.run === run.id && !progress.applications.has(idOf(record)),
  );
  const entries = [
    ...progress.sets.values(),
    ...(await completePatches(progress.applications, { run: run.id, before: stored, after }, store)),
    ...releasedEarlier.map(releasedEntry),
  ];
  const unmatched =
    entries.length === 0 && run.trigger.kind === "push" ? run.trigger.repositories[0] : undefined;
  return {
    id: run.id,
    state: "done",
    entries,
    ...(unmatched && { message: `no application has a source in ${unmatched}` }),
    ...(await handOverPull(store, run, after)),
    ...(await handOverSyncs(run, { entries, fleet: after }, { store, lease })),
    pushReport,
  };
}

/** Ends a run that keeps being interrupted. What it registers is kept if at all possible; the schedule finds the rest. */
export async function abandonRun({ store }: Ports, run: QueuedRun, lease: Lease): Promise<RunResult> {
  const unstorable = run.attempts >= MAX_ATTEMPTS_TO_REGISTER;
  if (run.trigger.kind === "register" && !unstorable)
    await applyRegistrations(store, await takeOverFleet(store, lease.fence), run, lease.fence);
  const next = unstorable ? "its resources could not all be stored" : "the schedule will try again";
  const message = `the run was interrupted ${run.attempts} times, and ${next}; the worker's log has the cause`;
  // A generator that keeps failing must not cost the pull request its plan.
  const handed =
    run.trigger.kind === "pull-request" &&
    !unstorable &&
    (await handOverPull(store, run, await loadFleet(store)));
  return { ...handed, id: run.id, state: "failed", message, entries: [] };
}
