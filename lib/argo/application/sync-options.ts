import type { WriteOptions } from "../../apply/write-options.ts";
import { type JsonObject, textAt } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import { runsToAnEnd } from "../../kube/runs.ts";
import type { Application } from "./application.ts";

export const SYNC_OPTIONS_ANNOTATION = "argocd.argoproj.io/sync-options";

/** The program that writes an application's objects. */
export type Applier = "argo-cd" | "driftgate";

export type SyncWriteOptions = WriteOptions & {
  /** Why every write with these options fails. */
  readonly refusal?: string;
  /** Whether an unknown field fails the write. By default, only a server-side apply is that strict. */
  readonly isStrict?: boolean;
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
  // Only a replace spares CRDs and Namespaces. `kubectl apply --force` deletes whatever it cannot update.
  if (!appliesServerSide(object, ofApplication)) return { method: "client-side", force };
  return { method: "server-side", force: false, ...(force && { refusal: FORCED_SERVER_SIDE }) };
}

/** The server or a controller fills in immutable fields of these, as of a Job, so a replace would be refused. */
const NEVER_REPLACED = ["/PersistentVolumeClaim", "/PersistentVolume"];
const BINDINGS = ["rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding"];

/**
 * How driftgate's own sync writes an object. It deletes less than Argo CD: only Git may ask for `Force`, and only a Job,
 * Pod or Workflow is made anew although the server would take the update.
 */
export function ownWriteOptionsOf(
  object: Manifest,
  ofApplication: readonly string[] = [],
  live: JsonObject = {},
): WriteOptions {
  const kind = groupKind(object);
  const inGit = writeOptionsOf(object, ofApplication);
  const force = inGit.force && !isNeverRecreated(object);
  if (force && inGit.method === "replace" && runsToAnEnd(object)) return { method: "replace", force };
  const { method } = writeOptionsOf(object, ofApplication, live);
  if (method === "replace" && !force && !runsToAnEnd(object) && !NEVER_REPLACED.includes(kind))
    return { method, force };
  // As with `kubectl auth reconcile`, a binding is made anew when its `roleRef` changes.
  return { method: "server-side", force: force || (method === "client-side" && BINDINGS.includes(kind)) };
}

/** Deleting a CRD or a Namespace would delete everything in it. */
export function isNeverRecreated(object: Manifest): boolean {
  return isCrd(object) || groupKind(object) === "/Namespace";
}

/** `helm.sh/resource-policy: keep`. */
export function isKeptByHelm(object: JsonObject): boolean {
  const policies = annotation(object, "helm.sh/resource-policy")?.split(",") ?? [];
  return policies.some((policy) => policy.trim() === "keep");
}

/** Whether the object itself asks not to be deleted. */
export function asksToBeKept(object: JsonObject): boolean {
  return isKeptByHelm(object) || optionsOf(object, []).includes("Delete=false");
}

export function isCrd(object: JsonObject): boolean {
  return (
    object.kind === "CustomResourceDefinition" &&
    !!textAt(object, "apiVersion")?.startsWith("apiextensions.k8s.io/")
  );
}

/** Whether the options ask for server-side apply. `Replace=true` overrides that for the write, and not for the comparison. */
export function appliesServerSide(object: JsonObject, ofApplication: readonly string[] = []): boolean {
  return (
    optionsOf(object, ofApplication).includes("ServerSideApply=true") &&
    !optionsOf(object, []).includes("ServerSideApply=false")
  );
}

/** Whether driftgate's own sync drops unknown fields: `Validate=false`. As in Argo CD, it has no effect with `ServerSideApply=true`. */
export function skipsValidation(object: Manifest, ofApplication: readonly string[] = []): boolean {
  const option = optionsOf(object, ofApplication).find((each) => each.startsWith("Validate="));
  return option === "Validate=false" && writeOptionsOf(object, ofApplication).method !== "server-side";
}
