import type { WriteOptions } from "../../apply/write-options.ts";
import { type JsonObject, textAt } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import type { Application } from "./application.ts";

const SYNC_OPTIONS_ANNOTATION = "argocd.argoproj.io/sync-options";

/** The program that writes an application's objects. */
export type Applier = "argo-cd" | "driftgate";

export type SyncWriteOptions = WriteOptions & {
  /** Why every write with these options fails. */
  readonly refusal?: string;
};

const FORCED_SERVER_SIDE =
  "Force=true cannot be combined with ServerSideApply=true: take Force=true off the object, in Git and in the cluster";

/** The object's own come first, since they win over its application's. */
function optionsOf(object: JsonObject, ofApplication: readonly string[]): string[] {
  const ofObject = annotation(object, SYNC_OPTIONS_ANNOTATION)?.split(",") ?? [];
  return [...ofObject, ...ofApplication].map((option) => option.trim());
}

export function syncOption(name: string, object: JsonObject, { spec }: Application): string | undefined {
  return optionsOf(object, spec.syncPolicy?.syncOptions ?? [])
    .map((option) => option.split("="))
    .find(([key]) => key === name)?.[1];
}

/**
 * How Argo CD writes an object. `Replace` and `Force` count on the live object too, and `ServerSideApply` does not. An
 * Application's options do not give `Force`.
 */
export function writeOptionsOf(
  object: Manifest,
  ofApplication: readonly string[] = [],
  live: JsonObject = {},
): SyncWriteOptions {
  const inGit = optionsOf(object, ofApplication);
  const inCluster = optionsOf(live, []);
  const force = [...optionsOf(object, []), ...inCluster].includes("Force=true");
  if ([...inGit, ...inCluster].includes("Replace=true"))
    return { method: "replace", force: force && !isNeverRecreated(object) };
  const isServerSide =
    inGit.includes("ServerSideApply=true") && !optionsOf(object, []).includes("ServerSideApply=false");
  // Only a replace spares CRDs and Namespaces. `kubectl apply --force` deletes whatever it cannot update.
  if (!isServerSide) return { method: "client-side", force };
  return { method: "server-side", force: false, ...(force && { refusal: FORCED_SERVER_SIDE }) };
}

/** How driftgate's own sync writes an object. Only Git may ask for a deletion, so the live object has no say. */
export function ownWriteOptionsOf(object: Manifest, ofApplication: readonly string[] = []): WriteOptions {
  const { method, force } = writeOptionsOf(object, ofApplication);
  return { method: "server-side", force: method === "replace" && force };
}

/** Deleting a CRD or a Namespace would delete everything in it. */
function isNeverRecreated(object: Manifest): boolean {
  return isCrd(object) || groupKind(object) === "/Namespace";
}

export function isCrd(object: JsonObject): boolean {
  return (
    object.kind === "CustomResourceDefinition" &&
    !!textAt(object, "apiVersion")?.startsWith("apiextensions.k8s.io/")
  );
}
