import { type Application, checkedSources, sourcePlace } from "../../argo/application/application.ts";
import { GUARD_ANNOTATION, GUARD_MODES, type GuardMode } from "../../argo/application/guard-settings.ts";
import { targetOf } from "../../argo/application/revision.ts";
import { type Cluster, destinationServer } from "../../argo/installation/clusters.ts";
import {
  argoNamespaceOf,
  clustersOf,
  sharedIgnoresOf,
  syncsTo,
} from "../../argo/installation/installation.ts";
import type { Registration } from "../../argo/installation/registrations.ts";
import { remember } from "../../base/concurrency.ts";
import { digest, keyedDigest } from "../../base/digest.ts";
import { Failure, unlessFailing, within, withinAsync } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import { openReach } from "../../desired/access/reach.ts";
import type { Resolved, ResolvedSource } from "../../desired/evaluate.ts";
import { ancestorsOf } from "../../desired/fleet/lineage.ts";
import { kindsStand } from "../../desired/kinds.ts";
import { environmentKey, sharingRenders, type Workshop } from "../../desired/workshop.ts";
import { annotation } from "../../kube/manifest.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { gather } from "../../repository/refused-hosts.ts";
import type { Ports } from "../ports/ports.ts";
import { checkedCommits, type Fleet } from "../state/fleet.ts";
import type { ApplicationRecord } from "../state/records.ts";
import { clusterCapabilities } from "./capabilities.ts";
import { type ClusterKinds, clusterKinds } from "./cluster-kinds.ts";
import { openWatchedReader, type WatchedReader } from "./watched.ts";

/** Raise this when the same inputs give other manifests or claims: every application is then done again. */
export const ENGINE_VERSION = 7;

/** What applications are resolved against. */
export type World = Workshop & {
  readonly clusters: readonly Cluster[];
  readonly clusterKinds: ClusterKinds;
  readonly sightings: WatchedReader;
  /** A stored schema, read once in a run. */
  schema(id: string): Promise<Schema>;
};

/** With `refresh`, clusters whose capabilities or schemas are old are asked again. */
export async function openWorld(ports: Ports, fleet: Fleet, options = { refresh: false }): Promise<World> {
  const schemas = new Map<string, Promise<Schema>>();
  return {
    ...openReach(ports, fleet),
    clusters: clustersOf(fleet.registrations),
    digestKey: await ports.digestKey(),
    renderers: sharingRenders(ports.renderers),
    capabilities: clusterCapabilities(ports, options),
    clusterKinds: clusterKinds(ports, options),
    sightings: openWatchedReader(ports),
    schema: (id) => remember(schemas, id, () => ports.store.getSchema(id)),
  };
}

export function guardOf(application: Application): GuardMode | undefined {
  return GUARD_MODES.find((mode) => mode === annotation(application, GUARD_ANNOTATION));
}

const settingsKeys = new WeakMap<readonly Registration[], string>();

/** Stands for what is taken from `argocd-cm`. Every application asks, so it is worked out once. */
function settingsKey(registrations: readonly Registration[]): string {
  const key =
    settingsKeys.get(registrations) ??
    digest([argoNamespaceOf(registrations), sharedIgnoresOf(registrations)]);
  settingsKeys.set(registrations, key);
  return key;
}

const specKeys = new WeakMap<Application, { readonly context: string; readonly key: string }>();

/** Stands for everything outside Git that an application's outcome depends on. */
export function specKeyOf(record: ApplicationRecord, { clusters, digestKey, fleet }: World): string {
  const { application } = record;
  const server = unlessFailing(() => destinationServer(application.spec.destination, clusters));
  const context = [
    ENGINE_VERSION,
    server,
    server && syncsTo(server, fleet.registrations),
    ...ancestorsOf(record, fleet),
    digestKey.id,
    settingsKey(fleet.registrations),
  ].join("\n");
  const known = specKeys.get(application);
  const key =
    known?.context === context
      ? known.key
      : keyedDigest(digestKey, [context, application.spec, guardOf(application)]);
  specKeys.set(application, { context, key });
  return key;
}

/** One commit per source, in the sources' order. */
export async function resolveSources(
  { spec }: Application,
  { repositories }: Pick<World, "repositories">,
): Promise<ResolvedSource[]> {
  const followed = checkedSources(spec).map((source, index) => ({
    source,
    target: within(sourcePlace(spec, index), () => targetOf(source)),
  }));
  return gather(
    followed.map(async (entry, index) => ({
      ...entry,
      commit: await withinAsync(sourcePlace(spec, index), repositories.resolve(entry.target)),
    })),
  );
}

export async function resolveApplication(
  application: Application,
  world: World,
): Promise<Resolved | Failure> {
  try {
    checkedSources(application.spec);
    const server = destinationServer(application.spec.destination, world.clusters);
    return { server, sources: await resolveSources(application, world) };
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** Whether nothing outside its repositories has changed for an application, and no work on it is unfinished. */
export async function standsAsChecked(
  record: ApplicationRecord,
  resolved: Resolved | Failure,
  world: World,
): Promise<boolean> {
  const { intent, removal, checked } = record;
  if (intent || removal || checked?.specKey !== specKeyOf(record, world)) return false;
  if (!(await kindsStand(record, world))) return false;
  return (
    !checked.uses ||
    resolved instanceof Failure ||
    checked.uses.key === (await environmentKey(checked.uses, resolved.server, world))
  );
}

/** Whether its refs say what they said when it was checked. */
export function hasSameCommits(
  record: ApplicationRecord,
  resolved: Resolved | Failure,
  world: World,
): boolean {
  if (resolved instanceof Failure) return record.problem?.message === resolved.message;
  return equal(
    resolved.sources.map(({ commit }) => commit),
    checkedCommits(record.checked, world.fleet.pointers),
  );
}
