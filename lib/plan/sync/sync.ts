// The model of a sync: whether a change starts one, and what it then does to each of an application's objects.

import type { Application } from "../../argo/application/application.ts";
import { isAutomated, prunesAutomatically } from "../../argo/application/automation.ts";
import { isHook } from "../../argo/application/hooks.ts";
import { syncOption } from "../../argo/application/sync-options.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { exclusionsAt } from "../../argo/rules/exclusions.ts";
import { windowsOf } from "../../argo/rules/windows.ts";
import { formatPointerPath, valueAt } from "../../base/field-path.ts";
import { equal } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeManifest } from "../../kube/manifest.ts";
import type { Deferral } from "../model/plan.ts";
import type { Resource } from "../model/resource.ts";
import { type DiffOptions, diffObjects } from "../objects/diff-objects.ts";
import { compileIgnoredPaths, type IgnoredPaths, withIgnoredKept } from "./ignored.ts";
import { hooksRunAmong, outlivesSync } from "./made-anew.ts";
import { changesManagedMetadata, namespaceChange } from "./made-namespace.ts";
import { byKey, hasOnlyHooks, type Objects } from "./objects.ts";
import { type Changed, type Comparison, differsByChance, unseenAmong } from "./out-of-sync.ts";
import type { LiveDifferences } from "./overwritten.ts";
import { type Rewritten, rewrite } from "./rewritten.ts";
import { isSyncedRevision, whyDeferred } from "./start.ts";
import { withoutUnapplied } from "./unapplied.ts";

export type SyncRequest = Objects & {
  readonly application: Application;
  /** The Application as it was, if it deployed to the same cluster. */
  readonly earlier?: Application;
  readonly installation: Installation;
  /** Whether any of its sources gets a new commit. */
  readonly hasNewCommit: boolean;
  /** Whether Git shows that the cluster has the destination's namespace. */
  hasNamespace(): boolean;
  /** Whether it takes over an object of another application, which Argo CD then marks as its own. */
  readonly takesOver: boolean;
  readonly liveDifferencesOf: (object: RenderedObject) => LiveDifferences;
};

export type PredictedSync = {
  /** With the unchanged objects. */
  readonly resources: readonly Resource[];
  /** The unchanged objects that run again. */
  readonly reruns: readonly string[];
  readonly deferred?: Deferral;
  readonly warnings: readonly Warning[];
};

/** Throws if a new or changed manifest is invalid. */
export async function predictSync(request: SyncRequest, given: DiffOptions): Promise<PredictedSync> {
  const { application, installation, liveDifferencesOf } = request;
  const isOn = (option: string) => syncOption(option, {}, application) === "true";
  const ignored = compileIgnoredPaths({ spec: application.spec, sharedIgnores: installation.sharedIgnores });
  const respectsIgnored = isOn("RespectIgnoreDifferences");
  const options = respectsIgnored ? { ...given, keptIn: ignored } : given;

  const applied = withoutUnapplied(
    { old: withNewlyExcluded(request), next: request.next },
    (manifest) => !!options.liveOf?.(manifest),
  );
  const old = withoutSpentHooks(applied);
  const written = respectsIgnored
    ? respectingIgnored({ old, next: applied.next }, ignored, options)
    : undefined;
  const next = written?.next ?? applied.next;
  const notes = warningsOf("not-applied", [...applied.notes, ...(written?.notes ?? [])]);

  const [olds, nexts] = [byKey(old), byKey(next)];
  const all = (await diffObjects(old, next, options)).map((resource): Changed => {
    const key = objectKey(resource);
    return { resource, old: olds.get(key), next: nexts.get(key) };
  });
  const comparison = { application, ignored, options };
  const unseen = unseenBySyncer(request, all, comparison);
  if (unseen?.length === 0)
    return {
      resources: all.map(({ resource }) => resource),
      reruns: [],
      warnings: [...notes, ...warnOfRandomValues(next, comparison)],
    };

  const hasNewCommit = request.hasNewCommit || options.applier === "driftgate";
  const isSelfHeal =
    isSyncedRevision({ ...request, hasNewCommit }) && !!application.spec.syncPolicy?.automated?.selfHeal;
  const skipsUnchanged = isOn("ApplyOutOfSyncOnly") || isSelfHeal;
  const writing = {
    ...comparison,
    respectsIgnored,
    skipsUnchanged,
    runsHooks: !isSelfHeal,
    liveDifferencesOf,
  };
  const rewritten: Rewritten[] = [];
  for (const each of all)
    rewritten.push(!unseen || each.resource.action !== "same" ? await rewrite(each, writing) : each);

  const windows = windowsOf(application, installation);
  const deferred = whyDeferred({ ...request, hasNewCommit, unseen, windows });
  const delays = deferred || windows.descriptions.length === 0 ? [] : [windows.descriptions.join("; ")];
  const namespace = unseen ? [] : await namespaceChange(request, options);
  const resources = [...namespace, ...rewritten.map(({ resource }) => resource)];
  return {
    resources,
    reruns: [
      ...(isSelfHeal ? [] : hooksRunAmong(resources)),
      ...rewritten.flatMap(({ rerun }) => rerun ?? []),
    ],
    deferred,
    warnings: [
      ...notes,
      ...warningsOf(
        "sync-window",
        delays.map((text) => `the project's sync windows may delay the sync: ${text}`),
      ),
    ],
  };
}

/** Undefined if the change starts a sync. Otherwise what is overlooked, which is nothing if nothing changes. */
function unseenBySyncer(
  request: SyncRequest,
  all: readonly Changed[],
  comparison: Comparison,
): string[] | undefined {
  const { application, old, next, takesOver, liveDifferencesOf } = request;
  const hasDrift = next.some((object) => liveDifferencesOf(object).isDrifted);
  const isChanged = all.some(({ resource }) => resource.action !== "same");
  const { allowEmpty } = application.spec.syncPolicy?.automated ?? {};
  if (prunesAutomatically(application) && !allowEmpty && hasOnlyHooks(next) && !hasOnlyHooks(old))
    return ["a change that leaves no objects, without allowEmpty,"];
  if (takesOver || changesManagedMetadata(request) || (isChanged && hasDrift)) return undefined;
  // driftgate's own sync starts on any change to the manifests.
  if (comparison.options.applier === "driftgate") return isChanged ? undefined : [];
  return unseenAmong(all, comparison);
}

/** Any commit does this, so it is no part of a change that does nothing else. */
function warnOfRandomValues(
  objects: readonly RenderedObject[],
  { application, ignored, options }: Comparison,
): Warning[] {
  if (options.applier === "driftgate" || !isAutomated(application)) return [];
  const names = objects
    .filter((object) => !isHook(object.manifest) && differsByChance(object, ignored))
    .map(({ manifest }) => describeManifest(manifest));
  if (names.length === 0) return [];
  return warningsOf("unstable-render", [
    `after this commit, as after any other, Argo CD writes new random values to ${someOf(names)}`,
  ]);
}

/** An object that leaves Git is not pruned if the same change excludes its kind. */
function withNewlyExcluded({ old, next, application, installation }: SyncRequest): readonly RenderedObject[] {
  const staying = byKey(next);
  const leaving = new Set(old.filter(({ manifest }) => !staying.has(objectKey(manifest))));
  if (leaving.size === 0) return old;
  const isExcluded = exclusionsAt(application.spec.destination, installation);
  return old.map((object) =>
    leaving.has(object) && isExcluded(object.manifest) ? { ...object, excluded: true } : object,
  );
}

/** A hook that is deleted once it has run is not there when an ordinary object takes its name. */
function withoutSpentHooks({ old, next }: Objects): readonly RenderedObject[] {
  const spent = new Set(old.filter(({ manifest }) => isHook(manifest) && !outlivesSync(manifest)));
  if (spent.size === 0) return old;
  const ordinary = byKey(next.filter(({ manifest }) => !isHook(manifest)));
  return old.filter((object) => !spent.has(object) || !ordinary.has(objectKey(object.manifest)));
}

/** Only an object that exists has live values to keep. */
function respectingIgnored({ old, next }: Objects, ignored: IgnoredPaths, { liveOf }: DiffOptions) {
  const olds = byKey(old);
  const notes: string[] = [];
  const kept = next.map((object) => {
    const { manifest } = object;
    const was = olds.get(objectKey(manifest));
    if (!was || isHook(manifest) || liveOf?.(manifest) === null) return object;
    const result = withIgnoredKept(object, was, ignored);
    const paths = [...ignored(object), ...ignored(was)]
      .filter((path) => !equal(valueAt(manifest, path), valueAt(result.manifest, path)))
      .map(formatPointerPath);
    if (paths.length > 0)
      notes.push(
        `${describeManifest(manifest)} changes in Git at ${someOf([...new Set(paths)])}, but a sync keeps the live value, by ignoreDifferences and RespectIgnoreDifferences=true`,
      );
    return result;
  });
  return { next: kept, notes };
}
