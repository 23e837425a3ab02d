// Whether Argo CD sees a change as a difference. It compares less than a sync writes.

import type { Application } from "../../argo/application/application.ts";
import { isAutomated, prunesAutomatically } from "../../argo/application/automation.ts";
import { isHook } from "../../argo/application/hooks.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { isCrd } from "../../kube/catalog.ts";
import { annotation } from "../../kube/manifest.ts";
import type { Change, Resource } from "../model/resource.ts";
import { differsOnlyWhereIgnored, type IgnoredPaths, isAmong } from "./ignored.ts";

export type Changed = {
  readonly resource: Resource;
  readonly old?: RenderedObject;
  readonly next?: RenderedObject;
};

/** What Argo CD overlooks, in words that follow "it does not count". */
const UNSEEN = {
  hook: "hooks",
  ignored: "the fields under ignoreDifferences",
  extraneous: "objects with IgnoreExtraneous",
  unpruned: "objects that it does not prune",
  stringData: "a key that leaves stringData",
} as const;

/** Why a changed object starts no sync. Undefined if it starts one. */
export function whyUnseen(
  { resource, old, next }: Changed,
  application: Application,
  ignored: IgnoredPaths,
): string | undefined {
  // Argo CD goes by the live object, so one that becomes a hook counts, and one that was a hook does not.
  if (old ? isHook(old.manifest) : resource.hook) return UNSEEN.hook;
  if (old && !next) return whyRemovalUnseen(old, application);
  if (!old || !next || resource.action === "create" || resource.hook) return undefined;
  if (differsOnlyWhereIgnored(old, next, ignored)) return UNSEEN.ignored;
  // Argo CD compares as an apply would, which keeps such a key. Only a replace drops it.
  const isDroppedString = ({ type, steps: [field, key] }: Change) =>
    type === "remove" && field === "data" && !!old.stringKeys?.includes(`${key}`);
  return resource.changes.length > 0 && resource.changes.every(isDroppedString)
    ? UNSEEN.stringData
    : undefined;
}

function whyRemovalUnseen({ manifest }: RenderedObject, application: Application): string | undefined {
  if (isCrd(manifest) || (isAutomated(application) && !prunesAutomatically(application)))
    return UNSEEN.unpruned;
  const options = annotation(manifest, "argocd.argoproj.io/compare-options")?.split(",") ?? [];
  return options.some((option) => option.trim() === "IgnoreExtraneous") ? UNSEEN.extraneous : undefined;
}

/** A random value is another on each render, so Argo CD sees a difference after any commit. */
export function differsByChance(object: RenderedObject, ignored: IgnoredPaths): boolean {
  const { manifest, unstable = [] } = object;
  return !isHook(manifest) && unstable.some((path) => !isAmong(path, ignored(object)));
}
