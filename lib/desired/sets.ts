import pLimit from "p-limit";
import type { Application } from "../argo/application/application.ts";
import { expandSet } from "../argo/appset/expand.ts";
import { policyAllows, updatedApplication } from "../argo/appset/policy.ts";
import type { SetProblem } from "../argo/appset/status.ts";
import { describeValidationErrors, validateGenerated } from "../argo/appset/validation.ts";
import { registrationId } from "../argo/installation/registrations.ts";
import { keyedDigest } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import { compareText, equal } from "../base/json.ts";
import { ENGINE_VERSION, type World } from "../service/clusters/context.ts";
import { contained } from "../service/ports/contained.ts";
import type { Ports } from "../service/ports/ports.ts";
import { idOf, ownerOf, parentOf, setIdOf } from "../service/state/fleet.ts";
import type { ApplicationRecord, SetRecord } from "../service/state/records.ts";
import { generatorInputs } from "./access/generator-inputs.ts";

export type SetPlan = {
  readonly record: SetRecord;
  readonly key: string;
  readonly problem: SetProblem | undefined;
  /** The set's applications that appear, change, or are marked for removal. */
  readonly writes: readonly ApplicationRecord[];
};

const SETS_AT_ONCE = 8;

/** Stands for what is registered that a set's Applications depend on. */
export function setKeyOf({ set }: SetRecord, { fleet, digestKey }: World): string {
  const registrations = fleet.registrations.toSorted((a, b) =>
    compareText(registrationId(a), registrationId(b)),
  );
  return keyedDigest(digestKey, [ENGINE_VERSION, set, registrations]);
}

export function changesNothing({ record, key, problem, writes }: SetPlan): boolean {
  return (
    writes.length === 0 &&
    !record.intent &&
    !record.removal &&
    record.expanded?.key === key &&
    equal(record.problem, problem)
  );
}

/** Runs the sets' generators and works out what to write. Together, so that an Application can move from one to another. */
export async function planSets(
  records: readonly SetRecord[],
  world: World,
  ports: Ports,
): Promise<SetPlan[]> {
  const host = { now: ports.clock.now, randomBytes: ports.randomBytes };
  const expansions = await pLimit(SETS_AT_ONCE).map(records, async (record) => {
    if (record.removal) return { record, wanted: [], offences: [] };
    const expansion = expandSet(record.set, generatorInputs(record, world, ports), host);
    const generated = await contained(expansion, ports.log, { set: setIdOf(record) });
    // A set that fails writes nothing, and above all releases nothing.
    if (generated instanceof Failure) return { record, failure: generated, wanted: [], offences: [] };
    const wanted = generated.map(({ application }) => application);
    return { record, wanted, offences: validateGenerated(wanted, world.clusters) };
  });

  const writes = new Map<string, ApplicationRecord>();
  for (const { record, failure, wanted, offences } of expansions) {
    // A row without a usable name may stand for any of the existing Applications.
    const isUncertain =
      failure || offences.some(({ kind }) => kind === "unnamed" || kind === "unregistrable");
    if (isUncertain || !(record.removal || policyAllows(record.set.spec, "delete"))) continue;
    const names = new Set(wanted.map(({ metadata }) => metadata.name));
    for (const [id, existing] of world.fleet.applications) {
      const isGone = ownerOf(existing) === setIdOf(record) && !names.has(existing.application.metadata.name);
      if (isGone) writes.set(id, { ...existing, removal: "pending" });
    }
  }

  const problems = expansions.map(({ record, failure, wanted, offences }): SetProblem | undefined => {
    if (failure) return { stage: "generation", kind: failure.kind, message: failure.message };
    const offenders = new Set(offences.map(({ name }) => name));
    const clashes = wanted.flatMap((application) =>
      offenders.has(application.metadata.name) ? [] : adopt(application, record, world, writes),
    );
    const all = [...offences, ...clashes];
    return all.length > 0
      ? {
          stage: "validation",
          kind: "invalid-spec",
          message: describeValidationErrors(all),
          ...(clashes.length > 0 && { taken: clashes.map(({ name }) => name) }),
        }
      : undefined;
  });

  return records.map((record, index) => ({
    record,
    key: setKeyOf(record, world),
    problem: problems[index],
    writes: [...writes.values()].filter((write) => ownerOf(write) === setIdOf(record)),
  }));
}

/** Adds to `writes` what it takes for a set to have this Application, or says why it cannot. */
function adopt(
  generated: Application,
  record: SetRecord,
  { fleet }: World,
  writes: Map<string, ApplicationRecord>,
): { name: string; message: string }[] {
  const [id, set] = [idOf({ application: generated }), setIdOf(record)];
  const existing = writes.get(id) ?? fleet.applications.get(id);
  const isOurs = ownerOf(existing) === set;
  if (existing && !isOurs && !existing.removal) {
    const holder = ownerOf(existing)
      ? `generated by the set ${ownerOf(existing)}`
      : parentOf(existing)
        ? `rendered by ${parentOf(existing)}`
        : "registered directly";
    const { name } = generated.metadata;
    return [{ name, message: `Application "${name}": that name is already ${holder}` }];
  }
  const application =
    existing && isOurs ? updatedApplication(record.set.spec, existing.application, generated) : generated;
  if (existing?.removal || !equal(existing?.application, application)) {
    writes.set(id, { ...existing, application, origin: { kind: "set", set }, removal: undefined });
  }
  return [];
}
