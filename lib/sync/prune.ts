import type { Application } from "../argo/application/application.ts";
import { FIELD_MANAGER } from "../argo/application/guard-settings.ts";
import { isCrd, syncOption } from "../argo/application/sync-options.ts";
import { at, isList, type JsonObject, textAt } from "../base/json.ts";
import { kindRank } from "../dataflow/sync-order.ts";
import { type Manifest, splitApiVersion } from "../kube/manifest.ts";
import { asksConfirmation, removalFrom, removalWith } from "../plan/removal.ts";
import type { Applied, ManualSync, Release } from "./record.ts";

type Propagation = "Foreground" | "Background" | "Orphan";

export type PruneDecision =
  | { readonly kind: "left"; readonly reason: string }
  | { readonly kind: "deleted"; readonly propagation?: Propagation; readonly isLast: boolean };

const PROPAGATIONS: readonly Propagation[] = ["Foreground", "Background", "Orphan"];

function propagationNamed(name: string | undefined): Propagation | undefined {
  return PROPAGATIONS.find((policy) => policy.toLowerCase() === name);
}

/** The built-in groups whose objects own no others. */
const CHILDLESS_GROUP = /^(?:|autoscaling|policy|(?:\w+|rbac\.authorization)\.k8s\.io)$/;

/**
 * Argo CD deletes in the foreground, where an object stays until what it owns is gone. That makes a difference only if a
 * later wave waits for the object. The background needs no finalizer, so it cannot get stuck.
 */
export function defaultPropagation(
  { apiVersion }: Applied,
  { isAwaited }: { isAwaited: boolean },
): Propagation {
  return isAwaited && !CHILDLESS_GROUP.test(splitApiVersion(apiVersion).group) ? "Foreground" : "Background";
}

/** Deleting a namespace deletes what is in it. */
function holdsAnyOf(staying: readonly Manifest[], live: JsonObject, application: Application): boolean {
  const name = textAt(live, "metadata", "name");
  const isCreated =
    name === application.spec.destination?.namespace &&
    syncOption("CreateNamespace", {}, application) === "true";
  return (
    live.kind === "Namespace" && (isCreated || staying.some(({ metadata }) => metadata.namespace === name))
  );
}

/** Whether to delete a live object that has left Git. `staying` are the application's remaining manifests. */
export function decidePrune(
  application: Application,
  live: JsonObject,
  { staying, manual }: { staying: readonly Manifest[]; manual?: ManualSync },
): PruneDecision {
  const option = (name: string) => syncOption(name, live, application);
  if (holdsAnyOf(staying, live, application))
    return { kind: "left", reason: "deleting it would delete what the application still has" };
  const removal = removalFrom(application, live, staying.length === 0);
  if (!manual?.prune || option("Prune") === "false" || isCrd(live)) {
    if (removal.fate !== "pruned") return { kind: "left", reason: removal.reason };
    if (option("Prune") === "confirm")
      return { kind: "left", reason: "it has Prune=confirm, so it stays until somebody syncs with prune" };
  }
  const propagation = propagationNamed(option("PrunePropagationPolicy"));
  return { kind: "deleted", propagation, isLast: option("PruneLast") === "true" };
}

/** Whether to delete a live object whose application has left Git. `all` are the application's live objects. */
export function decideRelease(
  { application, definition }: Release,
  live: JsonObject,
  all: readonly JsonObject[] = [],
): PruneDecision {
  const removalOf = (object: JsonObject) => removalWith(application, object, definition);
  const removal = removalOf(live);
  if (removal.fate !== "pruned") return { kind: "left", reason: removal.reason };
  if (asksConfirmation(application, [live, ...all]))
    return { kind: "left", reason: "Delete=confirm holds up the deletion, and its application is gone" };
  const holdsKept = (object: JsonObject) =>
    textAt(object, "metadata", "namespace") === textAt(live, "metadata", "name") &&
    removalOf(object).fate !== "pruned";
  if (live.kind === "Namespace" && all.some(holdsKept))
    return { kind: "left", reason: "deleting it would delete an object that is to be kept" };
  const [named] = (application.metadata.finalizers ?? []).flatMap(
    (name) => /^resources-finalizer\.argocd\.argoproj\.io\/(foreground|background)$/.exec(name)?.[1] ?? [],
  );
  return { kind: "deleted", propagation: propagationNamed(named), isLast: false };
}

/** Groups objects in the reverse order of applying: highest wave first, and dependents first within a wave. */
export function inDeletionWaves<Each extends { readonly entry: Applied }>(
  objects: readonly Each[],
): Each[][] {
  const waves = [...new Set(objects.map(({ entry }) => entry.wave))].sort((a, b) => b - a);
  return waves.map((wave) =>
    objects.filter(({ entry }) => entry.wave === wave).sort((a, b) => kindRank(b.entry) - kindRank(a.entry)),
  );
}

/** Whether an apply that got no reply took place. An apply that sets no field leaves no `managedFields`. */
export function showsOurApply(live: JsonObject): boolean {
  const entries = at(live, "metadata", "managedFields");
  return !isList(entries) || entries.some((entry) => textAt(entry, "manager") === FIELD_MANAGER);
}
