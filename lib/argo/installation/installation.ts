import { normaliseServer } from "../../kube/identity.ts";
import type { IgnoreRule } from "../application/application.ts";
import { DEFAULT_NAMESPACE } from "../application/metadata.ts";
import { type Cluster, SYNC_ANNOTATION } from "./clusters.ts";
import type { Registration, RepositoryRegistration } from "./registrations.ts";
import { SETTINGS_NAME } from "./settings.ts";

/** The `ignoreDifferences` of a registered `argocd-cm`, which hold for every application. */
export function sharedIgnoresOf(registrations: readonly Registration[]): readonly IgnoreRule[] {
  return registrations.flatMap((entry) => (entry.type === "configmap" && entry.ignoreDifferences) || []);
}

/** Where Argo CD is installed: the namespace of a registered `argocd-cm`. */
export function argoNamespaceOf(registrations: readonly Registration[]): string {
  const settings = registrations.find(({ type, name }) => type === "configmap" && name === SETTINGS_NAME);
  return settings?.namespace ?? DEFAULT_NAMESPACE;
}

export function repositoriesOf(registrations: readonly Registration[]): RepositoryRegistration[] {
  return registrations.filter((entry) => "repository" in entry);
}

export function clustersOf(registrations: readonly Registration[]): Cluster[] {
  return registrations.flatMap((registration) =>
    registration.type === "cluster" ? [registration.cluster] : [],
  );
}

/** The name of a cluster's `config` in the secret store. */
export function credentialOf(server: string, registrations: readonly Registration[]): string | undefined {
  return registrations.flatMap((entry) =>
    entry.type === "cluster" && entry.credential && normaliseServer(entry.cluster.server) === server
      ? [entry.credential]
      : [],
  )[0];
}

/** Whether driftgate may apply to a cluster. Only a direct registration can say so. */
export function syncsTo(server: string, registrations: readonly Registration[]): boolean {
  return registrations.some(
    (entry) =>
      entry.type === "cluster" &&
      !entry.parent &&
      entry.cluster.annotations[SYNC_ANNOTATION] === "true" &&
      normaliseServer(entry.cluster.server) === server,
  );
}

/** Why driftgate may not apply to a cluster, if it may not. */
export function whyNoSync(server: string, registrations: readonly Registration[]): string | undefined {
  if (syncsTo(server, registrations)) return undefined;
  return `the cluster ${server} has not opted in to sync; register its Secret with the annotation ${SYNC_ANNOTATION}: "true"`;
}

export function syncedServers(registrations: readonly Registration[]): Set<string> {
  const servers = clustersOf(registrations).flatMap(({ server, annotations }) =>
    annotations[SYNC_ANNOTATION] === "true" ? normaliseServer(server) : [],
  );
  return new Set(servers.filter((server) => syncsTo(server, registrations)));
}
