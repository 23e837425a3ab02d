import pLimit from "p-limit";
import type { Application } from "../../argo/application/application.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { remember } from "../../base/concurrency.ts";
import { digest } from "../../base/digest.ts";
import { attempt, Failure } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import { childrenIn, isHome, mayBeChild } from "../../desired/children.ts";
import { placeSources } from "../../desired/objects/combine.ts";
import { applicationId } from "../../kube/identity.ts";
import { definitionOf, type Fleet } from "../../service/state/fleet.ts";
import type { ApplicationRecord, Children, SetRecord } from "../../service/state/records.ts";
import { type Entry, filesOf, isUnaffected, openEntry, type Viewpoint } from "./entry.ts";
import { type Expansion, expand } from "./expand.ts";
import { type Definition, NO_CHILDREN, nameOf, type PlanPorts, type Root } from "./ports.ts";

/** Every application and set that the roots lead to on one side. */
export type Snapshot = {
  readonly roots: readonly Root[];
  readonly fleet: Fleet;
  readonly entries: ReadonlyMap<string, Entry>;
  readonly expansions: ReadonlyMap<string, Expansion>;
  /** By application: what it renders in turn, or why that is unknown. */
  readonly children: ReadonlyMap<string, Children | Failure>;
  /** The files that applications with children read, each with its reader. */
  readonly consumed: ReadonlyMap<string, string>;
  /** Those that are defined twice, differently. Only the first counts. */
  readonly duplicates: readonly string[];
  /** By `nameOf` a parent or set: what it makes, or if it fails what it is last known to have made. */
  readonly offspring: ReadonlyMap<string, readonly Definition[]>;
};

export type Walk = {
  readonly roots: readonly Root[];
  readonly view: Viewpoint;
  /** For the head. */
  readonly base?: Snapshot;
};

type Placed = {
  readonly definition: Definition;
  readonly origin: ApplicationRecord["origin"];
};

const AT_ONCE = 32;

/** Follows the roots through sets and parents, with the clusters that are known so far. */
export async function walkOnce(
  { roots, view, base }: Walk,
  { registrations, opened }: { registrations: readonly Registration[]; opened: Map<string, Entry> },
  ports: PlanPorts,
): Promise<Snapshot> {
  const [applications, sets] = [new Map<string, ApplicationRecord>(), new Map<string, SetRecord>()];
  const fleet = { ...ports.workshop.fleet, applications, sets, registrations };
  const [workshop, clusters, surroundings] = [
    { ...ports.workshop, fleet },
    clustersOf(registrations),
    digest(registrations),
  ];
  const [entries, expansions] = [new Map<string, Entry>(), new Map<string, Expansion>()];
  const [children, consumed] = [new Map<string, Children | Failure>(), new Map<string, string>()];
  const duplicates = new Set<string>();
  const offspring = new Map<string, readonly Definition[]>();

  /** A failure removes nothing, and what it made before may read the change too. */
  function place(
    maker: Definition,
    made: readonly Definition[] | undefined,
    origin: Placed["origin"],
  ): Placed[] {
    const known = made ?? base?.offspring.get(nameOf(maker)) ?? ports.stored?.offspring(maker);
    if (known) offspring.set(nameOf(maker), known);
    return (known ?? []).map((definition) => ({ definition, origin }));
  }

  const open = (application: Application) =>
    remember(opened, digest([surroundings, application]), () =>
      openEntry(
        application,
        { workshop, view, twin: base?.entries.get(applicationId(application.metadata)) },
        ports,
      ),
    );

  async function childrenOf(
    id: string,
    entry: Entry,
    record: ApplicationRecord,
  ): Promise<Children | Failure> {
    if (!isHome(entry.server, clusters)) return entry.server ? NO_CHILDREN : entry.inputs().then(failureIn);
    const inherited = (await isUnaffected(base?.entries.get(id), entry, ports)) && base?.children.get(id);
    const stored = base ? undefined : await ports.stored?.children(entry.application);
    const known = inherited || stored;
    if (known) return known;
    const renders = await entry.renders();
    if (renders instanceof Failure) return renders;
    return attempt(() => {
      const sources = renders.map(([first = []]) => first.filter(({ manifest }) => mayBeChild(manifest)));
      const { objects } = placeSources(sources, entry.application.spec.destination?.namespace ?? "");
      return childrenIn(objects, record, entry.server, { fleet, clusters }) ?? NO_CHILDREN;
    });
  }

  /** Takes its name at once, so that the first in order has it, and gives what it leads to. */
  function visit({ definition, origin }: Placed): () => Promise<Placed[]> {
    const id = applicationId(definition.metadata);
    const holder = definition.kind === "Application" ? applications.get(id) : sets.get(id);
    if (holder) {
      const isOverridden = holder.origin.kind === "direct" && origin.kind !== "direct";
      if (!isOverridden && !equal(definitionOf(holder).spec, definition.spec))
        duplicates.add(nameOf(definition));
      return async () => [];
    }
    if (definition.kind === "ApplicationSet") {
      const record = { set: definition, origin } as SetRecord;
      sets.set(id, record);
      return async () => {
        const expansion = await expand(record, { workshop, view, twin: base?.expansions.get(id) }, ports);
        expansions.set(id, expansion);
        const generated = expansion.applications instanceof Failure ? undefined : expansion.applications;
        return place(definition, generated, { kind: "set", set: id });
      };
    }
    const [record, entry] = [{ application: definition, origin }, open(definition)];
    applications.set(id, record);
    entries.set(id, entry);
    return async () => {
      const found = await childrenOf(id, entry, record);
      children.set(id, found);
      const below = found instanceof Failure ? undefined : [...found.applications, ...found.sets];
      if (below?.length && !ports.stored) for (const file of await filesOf(entry)) consumed.set(file, id);
      return place(definition, below, { kind: "application", application: id });
    };
  }

  let level = roots.map(({ definition }): Placed => ({ definition, origin: { kind: "direct" } }));
  for (let done = 0, total = 0; level.length > 0; ) {
    total += level.length;
    const found = await pLimit(AT_ONCE).map(level.map(visit), async (work) => {
      const below = await work();
      ports.progress?.(`reading the ${base ? "head" : "base"}`, ++done, total);
      return below;
    });
    level = found.flat();
  }
  return { roots, fleet, entries, expansions, children, consumed, duplicates: [...duplicates], offspring };
}

function failureIn(result: unknown): Children | Failure {
  return result instanceof Failure ? result : NO_CHILDREN;
}
