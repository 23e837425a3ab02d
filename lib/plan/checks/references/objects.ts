// Reading a cluster's objects, and naming them in findings.

import { hookPhases } from "../../../argo/application/hooks.ts";
import { at, groupBy } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { objectKey, referenceTo } from "../../../kube/identity.ts";
import { describeObject } from "../../../kube/manifest.ts";
import { HIDDEN, textsAt } from "../../../secrets/texts.ts";
import type { Severity } from "../../model/finding.ts";
import { outlivesSync } from "../../sync/made-anew.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Scope } from "../cluster/cluster-change.ts";
import { ANY_NAMESPACE, type Gravity, type Target } from "./reference.ts";

export type Sides = { readonly before: readonly ClusterObject[]; readonly after: readonly ClusterObject[] };

const USERS_NAMED = 5;

/** The objects in any of these scopes, each once, without the hooks that Argo CD never runs. */
export async function readAll(cluster: ClusterChange, scopes: readonly Scope[]): Promise<Sides> {
  const before = new Set<ClusterObject>();
  const after = new Set<ClusterObject>();
  for (const [namespace, alike] of groupBy(scopes, ({ namespace }) => namespace)) {
    const kinds = [...new Set(alike.flatMap((scope) => scope.kinds ?? []))].sort();
    if (kinds.length === 0) continue;
    const contents = await cluster.read(namespace === undefined ? { kinds } : { namespace, kinds });
    for (const object of contents.before) before.add(object);
    for (const object of contents.after) after.add(object);
  }
  return { before: [...before].filter(isApplied), after: [...after].filter(isApplied) };
}

export function isApplied({ manifest }: ClusterObject): boolean {
  return !hookPhases(manifest)?.includes("Skip");
}

export function keyOf({ manifest }: ClusterObject): string {
  return objectKey(referenceTo(manifest));
}

/** Whether a workload is set to run no pods for now. */
export function isIdle({ manifest }: ClusterObject): boolean {
  return at(manifest, "spec", "replicas") === 0 || at(manifest, "spec", "suspend") === true;
}

/** Whether an object leaves Git and stays in the cluster. */
export function isLeftBehind({ resource, old, next }: ObjectChange): boolean {
  if (next || !old) return false;
  return resource.removal ? resource.removal.fate === "left" : outlivesSync(old.manifest);
}

export function lowered(severity: Gravity): Severity {
  return severity === "error" ? "warning" : "info";
}

export function describeTarget({ kind, namespace, name }: Target): string {
  const home = namespace === ANY_NAMESPACE ? undefined : namespace;
  return describeObject({ kind: kind.slice(kind.indexOf("/") + 1), namespace: home, name });
}

/** `Deployment shop/web, CronJob shop/report (application shop) and 2 more`. */
export function describeObjects(objects: readonly ClusterObject[]): string {
  const distinct = distinctOf(objects);
  const groups = [...groupBy(distinct.slice(0, USERS_NAMED), ({ application }) => application)].map(
    ([application, own]) =>
      own.map(({ manifest }) => describeObject(referenceTo(manifest))).join(", ") +
      inApplication(application),
  );
  const more = distinct.length - USERS_NAMED;
  return joined(more > 0 ? [...groups, `${more} more`] : groups);
}

export function distinctOf(objects: readonly ClusterObject[]): ClusterObject[] {
  return [...new Map(objects.map((object) => [keyOf(object), object])).values()];
}

function inApplication(id: string | undefined): string {
  return id ? ` (application ${id.slice(id.indexOf("/") + 1)})` : "";
}

/** `a, b and c`. */
export function joined(items: readonly string[]): string {
  if (items.length < 2 || items.length > USERS_NAMED + 1) return someOf(items, USERS_NAMED);
  return `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** Whether a text in an object's manifest stands for a value that is filled in later. */
export function isStandIn(text: string, { manifest, unknownPaths = [] }: ClusterObject): boolean {
  return textsAt(manifest, unknownPaths).includes(text);
}

/** A text from an object's manifest, unless it derives from a Secret. */
export function quoted(text: string, { manifest, sensitive = [] }: ClusterObject): string {
  return textsAt(manifest, sensitive).includes(text) ? HIDDEN : text;
}
