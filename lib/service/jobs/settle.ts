import pLimit from "p-limit";
import { clustersOf } from "../../argo/installation/installation.ts";
import { allFinished } from "../../base/concurrency.ts";
import { definitionsDiffer, outdatedByKinds } from "../../desired/kinds.ts";
import type { World } from "../clusters/context.ts";
import { adoptChildren } from "../publish/children.ts";
import type { Pending, Progress } from "../publish/publish.ts";
import { APPLICATIONS_AT_ONCE, MAX_ROUNDS, type RunContext } from "../publish/publish.ts";
import { refreshInputs } from "../publish/refresh-inputs.ts";
import { releaseApplication } from "../publish/release.ts";
import { dependsOnRegistrations } from "../publish/scope.ts";
import { type Fleet, idOf, leavingIn, withRecords } from "../state/fleet.ts";
import { handOverReleases } from "../sync/hand-over.ts";
import { runRound } from "./round.ts";

const withFleet = (world: World, fleet: Fleet): World => ({
  ...world,
  fleet,
  clusters: clustersOf(fleet.registrations),
});

/** Works through `first` and all that it leads to, parents before their children, and gives the fleet as it then is. */
export async function settle(
  first: Pending & { readonly inputs?: readonly string[] },
  progress: Progress,
  run: Omit<RunContext, "round">,
): Promise<Fleet> {
  let [pending, world]: [Pending, World] = [first, run.world];
  const offered = new Set<string>();
  for (let round = 0; round === 0 || pending.applications.length + pending.sets.length > 0; round++) {
    if (round === MAX_ROUNDS)
      throw new Error("applications keep rendering clusters that generate more of them");
    const before = world.fleet;
    const { fleet, reconciled, deferred } = await runRound(pending, progress, { ...run, round, world });
    const adopted = await adoptChildren(reconciled, { ...run, round, world: withFleet(world, fleet) });
    world = withFleet(world, adopted.fleet);

    const applications = [
      ...adopted.changed.applications,
      ...[...deferred.applications, ...adopted.children.applications].filter(
        (id) => !progress.applications.has(id) && !world.fleet.applications.get(id)?.removal,
      ),
    ];
    const sets = [
      ...adopted.changed.sets,
      ...[...deferred.sets, ...adopted.children.sets].filter((id) => !progress.sets.has(id)),
    ];
    if (adopted.changedClusters) {
      applications.push(
        ...[...world.fleet.applications.values()]
          .filter((record) => dependsOnRegistrations(record, world))
          .map(idOf),
      );
      sets.push(...world.fleet.sets.keys());
    }
    // An interrupted attempt may have published a CRD, and not got to those that use it.
    if (progress.resumed || definitionsDiffer(before, world.fleet))
      applications.push(...(await outdatedByKinds(world)));
    // A name that has just come free may be one that a set was refused.
    const freed = leavingIn(world.fleet)
      .map(idOf)
      .filter((id) => !offered.has(id));
    if (freed.length > 0)
      sets.push(
        ...[...world.fleet.sets]
          .filter(([, { problem }]) => problem?.stage === "validation")
          .map(([id]) => id),
      );
    for (const id of freed) offered.add(id);
    // One that is listed twice would be published twice at once, under one fence.
    pending = { applications: [...new Set(applications)], sets };
  }

  await handOverReleases({ ...run, world });
  // Last of all, so that an application which moves to another parent or set keeps its claims and its last good revision.
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const released = await allFinished(
    leavingIn(world.fleet).map((record) => limit(releaseApplication, record, { ...run, round: 0, world })),
  );
  for (const { record, entry } of released) progress.applications.set(idOf(record), entry);
  const remaining = withRecords(
    world.fleet,
    released.map(({ record }) => record),
  );
  return refreshInputs(first.inputs ?? [], progress, {
    ...run,
    round: 0,
    world: withFleet(world, remaining),
  });
}
