// A sync deletes and recreates some objects whether or not they changed: hooks, and those with `Force=true,Replace=true`.

import { deletePoliciesOf } from "../../argo/application/hook-policies.ts";
import { hookPhases } from "../../argo/application/hooks.ts";
import { describeObject, type Manifest } from "../../kube/manifest.ts";
import { failsSync, type Resource } from "../model/resource.ts";
import { dataAtRiskIn } from "../objects/consequences.ts";

export const FORCED = "Force=true,Replace=true";

const SYNC_PHASES = ["PreSync", "Sync", "PostSync"];
const DELETION_PHASES = ["PreDelete", "PostDelete"];

function runsOnSync({ hook = [] }: Pick<Resource, "hook">): boolean {
  return hook.some((phase) => SYNC_PHASES.includes(phase));
}

/** The unchanged hooks that a sync of these resources runs, as in `Job shop/migrate (PreSync)`. */
export function hooksRunAmong(resources: readonly Resource[]): string[] {
  const fails = resources.some(failsSync);
  const phases = ["PreSync", "Sync", fails ? "SyncFail" : "PostSync"];
  return resources
    .filter(({ action, hook }) => action === "same" && hook?.some((phase) => phases.includes(phase)))
    .map(describeHook);
}

export function describeHook(hook: Resource): string {
  return `${describeObject(hook)} (${hook.hook?.join(", ")})`;
}

export function runsOnDeletion({ hook = [] }: Resource): boolean {
  return hook.some((phase) => DELETION_PHASES.includes(phase));
}

/** A hook that stays in the cluster after it has run. One without a name is a new object each time. */
export function outlivesSync(manifest: Manifest): boolean {
  return (
    runsOnSync({ hook: hookPhases(manifest) }) &&
    !!manifest.metadata.name &&
    !deletePoliciesOf(manifest).includes("succeeded")
  );
}

/** What is lost when a sync runs this hook again. */
export function dataLostByHook(resource: Resource, manifest: Manifest): string | undefined {
  const isDeleted = deletePoliciesOf(manifest).some((when) => when !== "failed");
  return runsOnSync(resource) && manifest.metadata.name && isDeleted ? dataAtRiskIn(manifest) : undefined;
}

/** The object shown as the replacement that it is. `cause` is its hook's phases, or `FORCED`. */
export function asRecreated(resource: Resource, manifest: Manifest, cause: string): Resource {
  const dataAtRisk = dataAtRiskIn(manifest);
  const lead = resource.action === "same" ? "it is unchanged, but " : "";
  return {
    ...resource,
    action: "replace",
    replacement: { sync: "recreates" },
    ...(dataAtRisk && { dataAtRisk }),
    warnings: [`${lead}every sync makes it anew (${cause})`, ...(resource.warnings ?? [])],
  };
}
