// What a sync may do that Git alone cannot show.

import type { Application } from "../../argo/application/application.ts";
import { isSkipped, prunesAutomatically } from "../../argo/application/automation.ts";
import { cascades } from "../../argo/application/finalizers.ts";
import { syncOption } from "../../argo/application/sync-options.ts";
import { someOf } from "../../base/printable.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import type { RenderedApplication } from "../../desired/fleet/state.ts";
import { isDestructive, type Removal, type Resource } from "../model/resource.ts";
import { namespaceToMake } from "./namespace.ts";
import type { Neighbours } from "./neighbours.ts";

type Known = {
  readonly old?: RenderedApplication;
  readonly next?: RenderedApplication;
  readonly neighbours?: Neighbours;
  readonly removal?: Removal;
  readonly liveState?: {
    readonly restsOn: string;
    readonly leftovers?: { readonly unlisted: readonly string[]; readonly listedNearby: readonly string[] };
  };
};

/** Whether the change makes Argo CD delete the objects that left Git earlier. `removal` is that of the Application. */
export function deletesLeftovers(
  earlier: Application | undefined,
  application: Application | undefined,
  removal?: Removal,
): boolean {
  if (!earlier) return false;
  if (!application)
    return (
      removal?.fate !== "left" &&
      cascades(earlier) &&
      !isSkipped(earlier) &&
      syncOption("Delete", {}, earlier) !== "false"
    );
  const waits = (side: Application) => syncOption("Prune", {}, side) === "confirm";
  return prunes(application) && (!prunes(earlier) || (waits(earlier) && !waits(application)));
}

/** Whether it prunes an object that has no options of its own. */
export function prunes(application: Application): boolean {
  return prunesAutomatically(application) && syncOption("Prune", {}, application) !== "false";
}

export function warnOfLeftovers({ old, next, removal, liveState }: Known): Warning[] {
  if (!old || !deletesLeftovers(old.application, next?.application, removal)) return [];
  const { leftovers } = liveState ?? {};
  // Git gives no reason to expect leftovers of an application that has been pruning.
  if (!leftovers && !next && prunes(old.application)) return [];
  const gaps = leftovers
    ? [
        ...(leftovers.unlisted.length > 0 ? [`the cluster did not list ${someOf(leftovers.unlisted)}`] : []),
        ...(leftovers.listedNearby.length > 0
          ? [`the cluster listed ${someOf(leftovers.listedNearby)} only in the application's namespaces`]
          : []),
      ]
    : ["driftgate plan --live lists them"];
  if (gaps.length === 0) return [];
  const cause = next ? "pruning is turned on" : "the Application is deleted";
  return warningsOf("unseen-leftovers", [
    `${cause}, which also deletes any objects that left Git earlier and still run; ${gaps.join("; ")}`,
  ]);
}

/** A sync prunes before it creates, so a move to a namespace that is not there leaves nothing running. */
export function warnOfNewNamespace(
  { old, next, neighbours, liveState }: Known,
  resources: readonly Resource[],
): Warning[] {
  const name = next?.application.spec.destination?.namespace;
  if (!old || !next || !name || name === old.application.spec.destination?.namespace) return [];
  if (liveState?.restsOn === "live" || !resources.some(isDestructive) || neighbours?.hasNamespace())
    return [];
  const isInGit = next.objects.some(
    ({ manifest }) => manifest.kind === "Namespace" && manifest.metadata.name === name,
  );
  if (isInGit || namespaceToMake(next.application, next.objects)) return [];
  return warningsOf("missing-namespace", [
    `if the cluster has no namespace ${name}, the old objects are pruned and the new ones fail; CreateNamespace=true makes it`,
  ]);
}
