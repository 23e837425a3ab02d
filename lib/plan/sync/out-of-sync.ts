// Whether Argo CD sees a change as a difference. What it compares is not what a sync writes.

import type { Application } from "../../argo/application/application.ts";
import { isAutomated, prunesAutomatically } from "../../argo/application/automation.ts";
import { isHook } from "../../argo/application/hooks.ts";
import { isCrd } from "../../argo/application/sync-options.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { annotation } from "../../kube/manifest.ts";
import type { Resource } from "../model/resource.ts";
import { differsForArgoCd } from "../objects/argo-comparison.ts";
import type { DiffOptions } from "../objects/diff-objects.ts";
import { type IgnoredPaths, isAmong, withoutIgnored } from "./ignored.ts";

/** What a write does to one object, and the manifests that it is between. */
export type Changed = {
  readonly resource: Resource;
  readonly old?: RenderedObject;
  readonly next?: RenderedObject;
};

export type Comparison = {
  readonly application: Application;
  readonly ignored: IgnoredPaths;
  readonly options: DiffOptions;
};

/** What Argo CD overlooks, in words that follow "it does not count". */
const UNSEEN = {
  hook: "hooks",
  ignored: "the fields under ignoreDifferences",
  extraneous: "objects with IgnoreExtraneous",
  unpruned: "objects that it does not prune",
  unpatched: "what only a replace would change",
} as const;

/** Whether Argo CD finds an object that stays in Git OutOfSync. */
export function isOutOfSync(
  old: RenderedObject,
  next: RenderedObject,
  { ignored, options }: Comparison,
): boolean {
  return (
    differsByChance(next, ignored) ||
    differsForArgoCd(withoutIgnored(old, ignored(old)), withoutIgnored(next, ignored(next)), options)
  );
}

/** A random value is another on each render, so Argo CD sees a difference after any commit. */
export function differsByChance(object: RenderedObject, ignored: IgnoredPaths): boolean {
  return !!object.unstable?.some((path) => !isAmong(path, ignored(object)));
}

/** Undefined if Argo CD sees a difference in any of the objects. Otherwise the kinds of change that it overlooks. */
export function unseenAmong(all: readonly Changed[], comparison: Comparison): string[] | undefined {
  const causes = new Set<string>();
  for (const changed of all.filter(({ resource }) => resource.action !== "same")) {
    const cause = whyUnseen(changed, comparison);
    if (!cause) return undefined;
    causes.add(cause);
  }
  // Argo CD may see a difference where the write changes nothing, as when a key leaves `stringData`.
  const isSeenAnyway = ({ resource, old, next }: Changed) =>
    resource.action === "same" &&
    !resource.hook &&
    !!old &&
    !!next &&
    // A random value starts a sync with any commit. The plan shows that only beside a change.
    isOutOfSync(old, causes.size > 0 ? next : { ...next, unstable: [] }, comparison);
  return all.some(isSeenAnyway) ? undefined : [...causes];
}

function whyUnseen({ resource, old, next }: Changed, comparison: Comparison): string | undefined {
  // Argo CD goes by the live object, so one that becomes a hook counts, and one that was a hook does not.
  if (old ? isHook(old.manifest) : resource.hook) return UNSEEN.hook;
  if (old && !next) return whyRemovalUnseen(old, comparison.application);
  if (!old || !next || resource.action === "create" || resource.hook) return undefined;
  if (next.unapplied || isOutOfSync(old, next, comparison)) return undefined;
  return differsForArgoCd(old, next, comparison.options) ? UNSEEN.ignored : UNSEEN.unpatched;
}

function whyRemovalUnseen({ manifest }: RenderedObject, application: Application): string | undefined {
  if (isCrd(manifest) || (isAutomated(application) && !prunesAutomatically(application)))
    return UNSEEN.unpruned;
  const options = annotation(manifest, "argocd.argoproj.io/compare-options")?.split(",") ?? [];
  return options.some((option) => option.trim() === "IgnoreExtraneous") ? UNSEEN.extraneous : undefined;
}
