import { describeUnknowns } from "../../apply/difference/unknown.ts";
import { entriesIn } from "../../apply/merge/managers.ts";
import { namesOf, sortManagers } from "../../apply/merge/owners.ts";
import type { Application } from "../../argo/application/application.ts";
import { type Applier, syncOption } from "../../argo/application/sync-options.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { formatPath, type PointerPath, valueInManifest } from "../../base/field-path.ts";
import { at, type JsonObject } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeObject, type Manifest } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";
import { hideInSteps, holdsAny, textsAt } from "../../secrets/texts.ts";
import type { InputPrediction } from "../inputs/predict.ts";
import type { PlannedDrift } from "../model/plan.ts";
import type { Change, Resource } from "../model/resource.ts";
import { chooseWrite } from "../objects/choose-write.ts";
import { redactResources } from "../objects/redact.ts";
import { compileIgnoredPaths, isAmong } from "../sync/ignored.ts";
import { byKey } from "../sync/objects.ts";
import { asRemovalIfKept, changeWarnings } from "./changes.ts";
import { type DriftedField, driftText, type LiveOwnership, NO_VALUE, withoutValues } from "./live.ts";
import { REPLICAS, replicasWarning, scaleOf, type Workload } from "./replicas.ts";

type OwnershipFacts = Workload & { readonly seen?: LiveOwnership };

type OwnershipFindings = { warnings: string[]; drift: PlannedDrift[] };

type Circumstances = {
  readonly application: Application;
  readonly installation: Installation;
  readonly applier: Applier;
  readonly filled: InputPrediction;
  /** By `objectKey`. */
  readonly liveState?: {
    readonly seen: ReadonlyMap<string, LiveOwnership>;
    readonly live?: ReadonlyMap<string, JsonObject | undefined>;
    readonly sensitiveIn?: (manifest: Manifest) => PointerPath[];
  };
};

/** Corrects an application's resources for who owns their fields, and lists the drift. */
export function withOwnership(planned: readonly Resource[], circumstances: Circumstances) {
  const { application, installation, applier, filled, liveState } = circumstances;
  const { spec } = application;
  const [olds, nexts] = [byKey(filled.old), byKey(filled.next)];
  const siblings = filled.next.map(({ manifest }) => manifest);
  const respectsIgnored = syncOption("RespectIgnoreDifferences", {}, application) === "true";
  const ignored = respectsIgnored && compileIgnoredPaths({ spec, sharedIgnores: installation.sharedIgnores });
  const isWritten =
    planned.some(({ action }) => action !== "same") &&
    syncOption("ApplyOutOfSyncOnly", {}, application) !== "true";
  const drift: PlannedDrift[] = [];

  const resources = withoutLiveSecrets(planned, circumstances).map((resource): Resource => {
    const key = objectKey(resource);
    const [old, next] = [olds.get(key), nexts.get(key)];
    const seen = seenAt(key, filled, liveState);
    const present = next ?? old;
    if (!present || (resource.action === "same" && !seen)) return resource;
    const live = liveState?.live?.get(key);
    const facts = {
      old: old?.manifest,
      next: next?.manifest,
      siblings,
      seen,
      method: chooseWrite(
        present.manifest,
        { applier, syncOptions: spec.syncPolicy?.syncOptions ?? [] },
        live ?? old?.manifest,
      ).method,
      isWritten: isWritten || resource.action !== "same",
      liveReplicas: at(live, ...REPLICAS),
      keepsReplicas: !!ignored && isAmong(REPLICAS, ignored(present)),
    };
    const found = ownershipFindings(resource, facts);
    drift.push(...found.drift);
    return {
      ...resource,
      changes: changesAmongOwners(resource, facts),
      ...(found.warnings.length > 0 && { warnings: [...(resource.warnings ?? []), ...found.warnings] }),
    };
  });
  return { resources, drift };
}

/** What may be shown of how the cluster's object differs. */
export function seenAt(
  key: string,
  { secretive }: InputPrediction,
  liveState: Circumstances["liveState"],
): LiveOwnership | undefined {
  const seen = liveState?.seen.get(key);
  return seen && secretive.has(key) ? withoutValues(seen) : seen;
}

/** A manifest can hold a live Secret's value: in Git, or through an input that reads a copy of it. */
function withoutLiveSecrets(
  planned: readonly Resource[],
  { filled, liveState }: Circumstances,
): readonly Resource[] {
  const sensitiveIn = liveState?.sensitiveIn;
  if (!sensitiveIn) return planned;
  const marked = (objects: InputPrediction["old"]) =>
    objects.map((object) => ({
      ...object,
      sensitive: [...(object.sensitive ?? []), ...sensitiveIn(object.manifest)],
    }));
  return redactResources([...planned], marked(filled.old), marked(filled.next));
}

/** What a sync of one object does to other managers' fields, and how the object differs from the base. */
export function ownershipFindings(resource: Resource, facts: OwnershipFacts): OwnershipFindings {
  const { action, hook, movedFrom } = resource;
  const { old, next, seen, method } = facts;
  const only = (warning?: string | false) => ({ warnings: warning ? [warning] : [], drift: [] });
  // Each sync recreates a hook, so its live state is irrelevant.
  if (hook) return only();
  if (action === "delete") return only(seen?.absent && "it is gone from the cluster already");
  if (!seen) return only(action !== "same" && replicasWarning(resource, facts));
  if (seen.absent)
    return { warnings: [], drift: action === "create" && !old ? [] : [{ object: describeObject(resource) }] };

  const entries = entriesIn(seen.managers);
  if (action === "create") {
    const writers = namesOf(entries.filter(({ subresource }) => !subresource));
    const found = `it exists already${writers && `, managed by ${writers}`}, so the sync takes it over`;
    return only(!movedFrom && found);
  }
  // The object is new in Git and cannot be adopted without replacing it. Its own warnings already say so.
  if (!old && resource.replacement) return only();

  const managers = sortManagers(entries, old, method === "server-side");
  const scale = scaleOf(resource, facts, managers, seen.differing);
  const replicas = replicasWarning(resource, facts, scale);
  // A replaced object starts without managers, or is not written at all.
  const changes = action === "replace" ? [] : resource.changes;
  const update = { old, next, managers, differing: seen.differing };
  return {
    warnings: [
      ...(replicas ? [replicas] : []),
      ...changeWarnings(changes, update, replicas ? REPLICAS : undefined),
    ],
    drift: seen.differing
      .filter((difference) => !difference.excused && !(scale.autoscaler && difference === scale.differing))
      .map((difference) => plannedDrift(resource, facts, difference)),
  };
}

/** The object's changes, corrected for ownership: a dropped field that another manager owns keeps its value. */
export function changesAmongOwners(resource: Resource, facts: OwnershipFacts): readonly Change[] {
  const { old, next, seen, method } = facts;
  if (!seen || seen.absent || resource.hook || resource.action === "replace") return resource.changes;
  const managers = sortManagers(entriesIn(seen.managers), old, method === "server-side");
  const update = { old, next, managers, differing: seen.differing };
  return resource.changes.map((change) => asRemovalIfKept(change, update));
}

function plannedDrift(
  resource: Resource,
  { old, next }: OwnershipFacts,
  { path, live, by }: DriftedField,
): PlannedDrift {
  const texts = new Set([old, next].flatMap((manifest) => textsAt(manifest, resource.sensitive ?? [])));
  const isHidden = [old, next].some((manifest) => holdsAny(valueInManifest(manifest, path), texts));
  const git = isHidden || isSecret(resource) ? undefined : valueInManifest(old, path);
  return {
    object: describeObject(resource),
    path: formatPath(hideInSteps(path, texts)),
    ...(git !== undefined && { git: driftText(path, describeUnknowns(git)) }),
    ...(live !== undefined && (!isHidden || live === NO_VALUE) && { live }),
    ...(by && { by }),
  };
}
