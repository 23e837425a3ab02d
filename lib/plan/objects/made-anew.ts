// A sync writes all of an application's objects, so a change to one can delete and recreate others that did not change.

import { deletePoliciesOf } from "../../argo/application/hook-policies.ts";
import { writeOptionsOf } from "../../argo/application/sync-options.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeObject, type Manifest } from "../../kube/manifest.ts";
import type { Resource } from "../model/resource.ts";
import { dataAtRiskIn } from "./consequences.ts";

type MadeAnew = {
  /** The unchanged objects that lose data, each with the replacement that the plan shows in its place. */
  readonly replaced: ReadonlyMap<Resource, Resource>;
  /** The others, in words. */
  readonly hooks: readonly string[];
};

/** Those of the `unchanged` objects that are hooks, or have `Force=true,Replace=true`. `manifests` are by `objectKey`. */
export function madeAnewBySync(
  unchanged: readonly Resource[],
  manifests: ReadonlyMap<string, Manifest>,
  syncOptions: readonly string[],
): MadeAnew {
  const replaced = new Map<Resource, Resource>();
  const hooks: string[] = [];
  for (const resource of unchanged) {
    const manifest = manifests.get(objectKey(resource));
    const cause = resource.hook ? hookCause(resource.hook) : manifest && forceCause(manifest, syncOptions);
    if (!cause) continue;
    const dataAtRisk = manifest && isDeletedFirst(resource, manifest) && dataAtRiskIn(manifest);
    if (!dataAtRisk) hooks.push(`${describeObject(resource)} (${cause})`);
    else
      replaced.set(resource, {
        ...resource,
        action: "replace",
        replacement: { sync: "recreates" },
        dataAtRisk,
        warnings: [`it is unchanged, but every sync makes it anew (${cause})`],
      });
  }
  return { replaced, hooks };
}

function hookCause(phases: readonly string[]): string | undefined {
  return phases.includes("Skip") ? undefined : phases.join(", ");
}

function forceCause(manifest: Manifest, syncOptions: readonly string[]): string | undefined {
  const { method, force } = writeOptionsOf(manifest, syncOptions);
  return method === "replace" && force && !syncOptions.includes("ApplyOutOfSyncOnly=true")
    ? "Force=true,Replace=true"
    : undefined;
}

/** A hook for deletions does not run on a sync, and one without a name is a new object each time. */
function isDeletedFirst({ hook }: Resource, manifest: Manifest): boolean {
  if (!hook) return true;
  const runsOnSync = hook.some((phase) => phase.includes("Sync"));
  return (
    runsOnSync && !!manifest.metadata.name && deletePoliciesOf(manifest).some((when) => when !== "failed")
  );
}
