import type { WriteOptions } from "../../apply/write-options.ts";
import { cascades } from "../../argo/application/finalizers.ts";
import { at, listAt, objectAt, own } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { BUILTIN_KINDS } from "../../kube/schema/builtin-schemas.generated.ts";
import type { Replacement } from "../model/resource.ts";

/** What a sync does about an update that the API server refuses. `remedy` is one that spares the object, if there is any. */
export function replacementUnder(
  { force }: Pick<WriteOptions, "force">,
  manifest: Manifest,
  remedy?: string,
): Replacement {
  return force ? { sync: "recreates" } : { sync: "fails", remedy: remedy ?? remedyByDeletion(manifest) };
}

/** `Force=true,Replace=true` acts on every later sync too, so it is never advised for an object that holds data. */
function remedyByDeletion(manifest: Manifest): string {
  const loss = dataAtRiskIn(manifest);
  if (loss) return `undo this change; or back up its data and delete the object, knowing that ${loss}`;
  const remedy =
    "delete the object first, or annotate it with argocd.argoproj.io/sync-options: Force=true,Replace=true, which makes it anew on every sync";
  if (groupKind(manifest) === "/Service")
    return `${remedy}; either way it loses the addresses that it was given`;
  return isBuiltin(manifest)
    ? remedy
    : `${remedy}; either way its controller may delete what it manages, data included`;
}

function isBuiltin(manifest: Manifest): boolean {
  return own(BUILTIN_KINDS, groupKind(manifest)) !== undefined;
}

/** Warnings for an object that a sync deletes and recreates. */
export function describeRecreation(
  manifest: Manifest,
  { method }: WriteOptions,
  isRefused: boolean,
): string[] {
  if (method === "replace")
    return isRefused
      ? []
      : ["Force=true,Replace=true deletes and recreates it on every sync, though an update would do"];
  // `kubectl apply --force` does not wait for finalizers, and the server gives one to each of these kinds.
  const isSlowToGo = ["/PersistentVolumeClaim", "/PersistentVolume"].includes(groupKind(manifest));
  return method === "client-side" && isSlowToGo
    ? ["Force=true does not wait for the deletion, so the object stays missing until a later sync"]
    : [];
}

/** Their operators own the data, and commonly delete it with the object. */
const DATA_STORES = [
  "acid.zalan.do/postgresql",
  "elasticsearch.k8s.elastic.co/Elasticsearch",
  "kafka.strimzi.io/KafkaTopic",
  "objectbucket.io/ObjectBucketClaim",
  "postgres-operator.crunchydata.com/PostgresCluster",
  "postgresql.cnpg.io/Cluster",
  "rabbitmq.com/RabbitmqCluster",
];

const DATA_AT_RISK: Readonly<Record<string, (manifest: Manifest) => string | undefined>> = {
  "/Namespace": () => "everything in the namespace is deleted with it",
  "/PersistentVolumeClaim": () =>
    "the volume's data is deleted with the claim, unless its reclaim policy is Retain",
  "/PersistentVolume": (volume) =>
    at(volume, "spec", "persistentVolumeReclaimPolicy") === "Delete"
      ? "the volume's data is deleted with it"
      : "its claim loses the volume, though the data is retained",
  "apps/StatefulSet": (set) => {
    if (listAt(set, "spec", "volumeClaimTemplates").length === 0) return undefined;
    return at(set, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") === "Delete"
      ? "its claims and their data are deleted with it"
      : "its pods stop; their claims stay as they are, and only a set with the same names finds them again";
  },
  "apiextensions.k8s.io/CustomResourceDefinition": () => "every object of this kind is deleted with it",
  "argoproj.io/Application": (application) =>
    cascades(application) ? "its resources finalizer deletes all its objects with it" : undefined,
  "argoproj.io/ApplicationSet": (set) =>
    at(set, "spec", "syncPolicy", "preserveResourcesOnDeletion") === true &&
    !cascades(objectAt(set, "spec", "template"))
      ? undefined
      : "its Applications and all their objects are deleted with it",
  "snapshot.storage.k8s.io/VolumeSnapshot": () =>
    "the snapshot is deleted with it, unless its policy is Retain",
};

/** What is lost when the object of this manifest is deleted. */
export function dataAtRiskIn(manifest: Manifest): string | undefined {
  const kind = groupKind(manifest);
  return DATA_STORES.includes(kind)
    ? "its operator may delete its data with it"
    : own(DATA_AT_RISK, kind)?.(manifest);
}
