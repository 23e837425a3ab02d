// What a sync may do that Git alone cannot show.

import type { Application } from "../../argo/application/application.ts";
import { prunesAutomatically } from "../../argo/application/automation.ts";
import { someOf } from "../../base/printable.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import type { RenderedApplication } from "../../desired/fleet/state.ts";
import { isDestructive, type Resource } from "../model/resource.ts";
import { namespaceToMake } from "./namespace.ts";
import type { Neighbours } from "./neighbours.ts";

type Known = {
  readonly old?: RenderedApplication;
  readonly next?: RenderedApplication;
  readonly neighbours?: Neighbours;
  readonly liveState?: {
    readonly restsOn: string;
    readonly leftovers?: { readonly unlisted: readonly string[] };
  };
};

export function turnsPruningOn(
  earlier: Application | undefined,
  application: Application | undefined,
): boolean {
  return !!earlier && !!application && !prunesAutomatically(earlier) && prunesAutomatically(application);
}

export function warnOfLeftovers({ old, next, liveState }: Known): Warning[] {
  if (!turnsPruningOn(old?.application, next?.application)) return [];
  const unlisted = liveState?.leftovers?.unlisted;
  if (unlisted?.length === 0) return [];
  const rest = unlisted ? `the cluster did not list ${someOf(unlisted)}` : "driftgate plan --live lists them";
  return warningsOf("unseen-leftovers", [
    `pruning is turned on, which also deletes any objects that left Git earlier and still run; ${rest}`,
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
