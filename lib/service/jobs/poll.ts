import pLimit from "p-limit";
import { Failure } from "../../base/failure.ts";
import { unsettledParents } from "../../desired/adoption.ts";
import type { Resolved } from "../../desired/evaluate.ts";
import { gatherInputs, renderSources } from "../../desired/evaluate.ts";
import { startUsage } from "../../desired/workshop.ts";
import {
  hasSameCommits,
  openWorld,
  resolveApplication,
  standsAsChecked,
  type World,
} from "../clusters/context.ts";
import type { Ports } from "../ports/ports.ts";
import { withChangedInputs } from "../publish/refresh-inputs.ts";
import { type Fleet, idOf, loadFleet } from "../state/fleet.ts";
import type { ApplicationRecord } from "../state/records.ts";
import { unsettledSets } from "./poll-sets.ts";

const PROBES_AT_ONCE = 16;

/**
 * The applications and sets that need a run. Like a webhook, this is only a hint, so it takes no lease:
 * a quiet fleet costs no write, and a repository that stays down holds up no push.
 */
export async function findUnsettled(
  ports: Ports,
): Promise<{ fleet: Fleet; applications: Promise<string[]>; sets: Promise<string[]> }> {
  const world = await openWorld(ports, await loadFleet(ports.store), { refresh: true });
  const applications = Promise.all([
    unsettledApplications(world),
    unsettledParents(ports.store, world.fleet),
    withChangedInputs(ports.store, world),
  ]);
  return {
    fleet: world.fleet,
    applications: applications.then((lists) => [...new Set(lists.flat())]),
    sets: unsettledSets(ports, world),
  };
}

async function unsettledApplications(world: World): Promise<string[]> {
  const limit = pLimit(PROBES_AT_ONCE);
  async function isSettled(record: ApplicationRecord): Promise<boolean> {
    const resolved = await resolveApplication(record.application, world);
    if (!(await standsAsChecked(record, resolved, world))) return false;
    if (resolved instanceof Failure) return hasSameCommits(record, resolved, world);
    // A server may list its refs and still fail to fetch, and a remote base moves with no ref of the application's.
    if (record.problem?.kind === "unavailable") return limit(hasSameOutcome, record, resolved, world);
    return (
      hasSameCommits(record, resolved, world) &&
      (!record.checked?.uses?.moving || limit(hasSameOutcome, record, resolved, world))
    );
  }
  const records = [...world.fleet.applications.values()];
  const settled = await Promise.all(records.map(isSettled));
  return records.filter((_, index) => !settled[index]).map(idOf);
}

async function hasSameOutcome(
  { application, problem, checked }: ApplicationRecord,
  resolved: Resolved,
  world: World,
): Promise<boolean> {
  try {
    const inputs = await gatherInputs(application, resolved, world, startUsage());
    if (problem?.kind === "unavailable") await renderSources(application, inputs, new Set(), world);
    return inputs.key === checked?.inputKey;
  } catch (error) {
    return error instanceof Failure && error.message === problem?.message;
  }
}
