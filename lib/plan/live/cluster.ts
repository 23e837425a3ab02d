import pLimit from "p-limit";
import type { ClusterReader, Collection } from "../../argo/appset/generators/remote-inputs.ts";
import { hasOwner } from "../../argo/rules/tracked.ts";
import { once, remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import { type JsonObject, objectAt, only } from "../../base/json.ts";
import type { KindSummary } from "../../kube/catalog.ts";
import { withoutLastApplied } from "../../secrets/secret.ts";

export type ServedKind = Pick<KindSummary, "plural" | "namespaced">;

export type ReadableCluster = Pick<ClusterReader, "get" | "capabilities"> & {
  /** The objects with their `metadata`. The server may leave out the rest. */
  listMetadata(collection: Collection): Promise<JsonObject[]>;
  /** By name, the kinds that it serves in one group and version. */
  served(apiVersion: string): Promise<ReadonlyMap<string, ServedKind>>;
};

const READS_AT_ONCE = 16;
const LISTED_METADATA = ["name", "namespace", "labels", "annotations", "finalizers"];

/** Limits the requests in flight, and makes only once those that many applications share. */
export function withSharedReads(cluster: ReadableCluster) {
  const limit = pLimit(READS_AT_ONCE);
  const served = new Map<string, ReturnType<ReadableCluster["served"]>>();
  const objects = new Map<string, ReturnType<ReadableCluster["get"]>>();
  const lists = new Map<string, Promise<JsonObject[]>>();
  const get = (collection: Collection, name: string) => limit(() => cluster.get(collection, name));
  return {
    get,
    getOnce: (collection: Collection, name: string) =>
      remember(objects, JSON.stringify([collection, name]), () => get(collection, name)),
    /** The metadata of the objects that no other object owns. */
    listUnowned: (collection: Collection) =>
      remember(lists, JSON.stringify(collection), async () =>
        (await limit(() => cluster.listMetadata(collection)))
          .filter((item) => !hasOwner(item))
          .map((item) => withoutLastApplied(only(objectAt(item, "metadata"), LISTED_METADATA))),
      ),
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
