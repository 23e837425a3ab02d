import { isHook } from "../argo/application/hooks.ts";
import { type Cluster, serversNamed } from "../argo/installation/clusters.ts";
import type { ClusterRegistration } from "../argo/installation/registrations.ts";
import { secretType } from "../argo/installation/secrets.ts";
import { sortResources, toResource } from "../argo/resources.ts";
import { invalidInput, within } from "../base/failure.ts";
import { applicationId, IN_CLUSTER, normaliseServer } from "../kube/identity.ts";
import type { Manifest } from "../kube/manifest.ts";
import { placeOf } from "../kube/manifest.ts";
import { isSecret } from "../secrets/secret.ts";
import type { World } from "../service/clusters/context.ts";
import { idOf } from "../service/state/fleet.ts";
import type { ApplicationRecord, Children } from "../service/state/records.ts";
import { ancestorsOf } from "./fleet/lineage.ts";
import type { PlacedObject } from "./objects/combine.ts";

const MAX_DEPTH = 10;

/** What goes to another cluster is for another Argo CD. */
export function isHome(server: string, clusters: readonly Cluster[]): boolean {
  return server === IN_CLUSTER.server || serversNamed(IN_CLUSTER.name, clusters).includes(server);
}

export function mayBeChild(manifest: Manifest): boolean {
  const isTracked = isSecret(manifest)
    ? secretType(manifest) === "cluster"
    : manifest.apiVersion.startsWith("argoproj.io/");
  return isTracked && !!manifest.metadata.name && !isHook(manifest);
}

/** The Applications, sets and cluster Secrets among an application's objects, without any credentials. */
export function childrenIn(
  objects: readonly PlacedObject[],
  record: ApplicationRecord,
  server: string,
  world: Pick<World, "clusters" | "fleet">,
): Children | undefined {
  if (!isHome(server, world.clusters)) return undefined;
  const tracked = objects.filter(({ manifest }) => mayBeChild(manifest));
  const parent = idOf(record);
  const { sets, registrations, ...rest } = sortResources(
    tracked.flatMap((object) => within(placeOf(object), () => toResource(object.manifest)) ?? []),
  );
  // An application that manages its own manifest is common, and is no loop: it stays as it was registered.
  const applications = rest.applications.filter((application) => idOf({ application }) !== parent);
  const clusters = registrations
    .filter((entry) => entry.type === "cluster")
    .flatMap(({ credential, ...entry }) => withoutPowerOverInCluster({ ...entry, parent }));
  if (applications.length + sets.length + clusters.length === 0) return undefined;

  const chain = [parent, ...ancestorsOf(record, world.fleet)].reverse();
  const repeated = applications
    .map(({ metadata }) => applicationId(metadata))
    .find((id) => chain.includes(id));
  if (repeated)
    throw invalidInput(
      `applications render each other in a loop: ${[...chain.slice(chain.indexOf(repeated)), repeated].join(" -> ")}`,
    );
  if (chain.length > MAX_DEPTH)
    throw invalidInput(`applications are nested over ${MAX_DEPTH} levels deep: ${chain.join(" -> ")}`);
  return { applications, sets, clusters };
}

/** `in-cluster` exists without any Secret, so a rendered one may label it, but not move it or change its guard. */
function withoutPowerOverInCluster(entry: ClusterRegistration): ClusterRegistration[] {
  const { guard, ...cluster } = entry.cluster;
  if (normaliseServer(cluster.server) === IN_CLUSTER.server)
    return [{ ...entry, cluster: { ...cluster, appliers: [] } }];
  return cluster.name === IN_CLUSTER.name ? [] : [entry];
}
