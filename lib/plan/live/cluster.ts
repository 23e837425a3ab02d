import pLimit from "p-limit";
import type { ClusterReader, Collection } from "../../argo/appset/generators/remote-inputs.ts";
import { once, remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import type { KindSummary } from "../../kube/catalog.ts";

export type ServedKind = Pick<KindSummary, "plural" | "namespaced">;

export type ReadableCluster = Pick<ClusterReader, "get" | "list" | "capabilities"> & {
  /** By name, the kinds that it serves in one group and version. */
  served(apiVersion: string): Promise<ReadonlyMap<string, ServedKind>>;
};

const READS_AT_ONCE = 16;

/** Limits the requests in flight, and makes only once those that many applications share. */
export function withSharedReads(cluster: ReadableCluster) {
  const limit = pLimit(READS_AT_ONCE);
  const served = new Map<string, ReturnType<ReadableCluster["served"]>>();
  const objects = new Map<string, ReturnType<ReadableCluster["get"]>>();
  const get = (collection: Collection, name: string) => limit(() => cluster.get(collection, name));
  return {
    get,
    getOnce: (collection: Collection, name: string) =>
      remember(objects, JSON.stringify([collection, name]), () => get(collection, name)),
    list: (collection: Collection) => limit(() => cluster.list(collection, "")),
    served: (apiVersion: string) =>
      remember(served, apiVersion, () => limit(() => cluster.served(apiVersion))),
    capabilities: once(() => cluster.capabilities()),
  };
}

export type SharedReads = ReturnType<typeof withSharedReads>;

/** Null if the cluster does not answer. Whoever plans an application need not be allowed to read outside its namespace. */
export function unlessRefused<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error) => (error instanceof Failure ? null : Promise.reject(error)));
}
