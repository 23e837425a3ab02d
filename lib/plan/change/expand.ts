import type { Application } from "../../argo/application/application.ts";
import type { ApplicationSet } from "../../argo/appset/application-set.ts";
import { expandSet } from "../../argo/appset/expand.ts";
import { policyAllows, updatedApplication } from "../../argo/appset/policy.ts";
import { describeValidationErrors, validateGenerated } from "../../argo/appset/validation.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { Failure } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import { generatorInputs } from "../../desired/access/generator-inputs.ts";
import type { Workshop } from "../../desired/workshop.ts";
import type { SetRecord } from "../../service/state/records.ts";
import { seenFrom, type Viewpoint } from "./entry.ts";
import type { PlanPorts } from "./ports.ts";

/** One set on one side. */
export type Expansion = {
  readonly set: ApplicationSet;
  readonly registrations: readonly Registration[];
  readonly applications: readonly Application[] | Failure;
  /** Whether its generators opened the changed repository, and which files they read there. */
  readonly opened: boolean;
  readonly read: ReadonlySet<string>;
  /** The Applications that it no longer generates, and that its policy keeps. */
  readonly kept: readonly string[];
};

/** `twin` is the same set on the base. */
export async function expand(
  record: SetRecord,
  { workshop, view, twin }: { workshop: Workshop; view: Viewpoint; twin: Expansion | undefined },
  ports: PlanPorts,
): Promise<Expansion> {
  const [{ set }, { registrations }] = [record, workshop.fleet];
  // Asking a forge or a plugin twice could show their own changes as this one's.
  if (twin && !twin.opened && equal(twin.set, set) && equal(twin.registrations, registrations)) return twin;

  const { own, read, looked } = seenFrom(workshop, view);
  async function generate(): Promise<readonly Application[]> {
    const generated = await expandSet(set, generatorInputs(record, own, ports), ports);
    const applications = generated.map(({ application }) => application);
    // An unknown destination fails its own application.
    const offences = validateGenerated(applications, []).filter(({ kind }) => kind !== "unknown-cluster");
    if (offences.length > 0) throw new Failure("invalid-spec", describeValidationErrors(offences));
    return applications;
  }
  const known = equal(registrations, ports.workshop.fleet.registrations)
    ? ports.stored?.generated(set)
    : undefined;
  const wanted = known ?? (await ports.contain(generate()));
  const before = twin && !(twin.applications instanceof Failure) ? twin.applications : [];
  return {
    set,
    registrations,
    opened: !!looked(),
    read,
    ...(wanted instanceof Failure ? { applications: wanted, kept: [] } : underPolicy(set, before, wanted)),
  };
}

function underPolicy(
  { spec }: ApplicationSet,
  before: readonly Application[],
  wanted: readonly Application[],
) {
  const existing = new Map(before.map((application) => [application.metadata.name, application]));
  const applications = wanted.map((application) => {
    const old = existing.get(application.metadata.name);
    existing.delete(application.metadata.name);
    return old ? updatedApplication(spec, old, application) : application;
  });
  if (policyAllows(spec, "delete")) return { applications, kept: [] };
  return { applications: [...applications, ...existing.values()], kept: [...existing.keys()] };
}
