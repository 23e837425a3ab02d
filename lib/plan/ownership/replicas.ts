import { isApply, type Managers, namesOf, ownersAt } from "../../apply/merge/owners.ts";
import type { WriteMethod } from "../../apply/write-options.ts";
import { at, equal, type Json, textAt } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { type Manifest, splitApiVersion } from "../../kube/manifest.ts";
import type { Resource } from "../model/resource.ts";
import type { DriftedField } from "./live.ts";

export const REPLICAS = ["spec", "replicas"];

export type Workload = {
  readonly old?: Manifest;
  readonly next?: Manifest;
  /** The application's manifests after the change. */
  readonly siblings: readonly Manifest[];
  readonly method: WriteMethod;
  /** Whether the change makes a sync write it, changed or not. */
  readonly isWritten?: boolean;
  readonly liveReplicas?: Json;
  /** Under `RespectIgnoreDifferences=true`, a rule for the field makes a sync keep its live value. */
  readonly keepsReplicas?: boolean;
};

/** What the cluster says of `spec.replicas`. */
type Scale = {
  readonly managers: Managers;
  readonly differing?: DriftedField;
  /** Set if an autoscaler wrote the field last. */
  readonly autoscaler?: string;
};

// The HorizontalPodAutoscaler writes as the controller manager. A person's `kubectl scale` is drift.
const AUTOSCALERS = /autoscaler|^kube-controller-manager$|^keda|^hpa$/;
const DEFAULTS_TO_ONE = ["apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet", "/ReplicationController"];

export function scaleOf(
  resource: Resource,
  { siblings }: Workload,
  managers: Managers,
  all: readonly DriftedField[],
): Scale {
  const differing = all.find(({ path }) => equal(path as readonly string[], REPLICAS));
  const scalers = ownersAt(managers.others, REPLICAS).filter(({ subresource }) => subresource === "scale");
  if (differing?.by && AUTOSCALERS.test(differing.by))
    return { managers, differing, autoscaler: differing.by };
  const isAutoscaled = scalers.some(
    ({ manager }) =>
      AUTOSCALERS.test(manager) ||
      differing?.excused ||
      (!!manager && !manager.startsWith("kubectl") && !!autoscalerOf(resource, siblings)),
  );
  return { managers, differing, autoscaler: isAutoscaled ? (differing?.by ?? namesOf(scalers)) : undefined };
}

/** A warning if the next sync resets the replicas. Without `scale`, it rests on Git alone. */
export function replicasWarning(resource: Resource, workload: Workload, scale?: Scale): string | undefined {
  if (workload.keepsReplicas) return undefined;
  const old = at(workload.old, ...REPLICAS);
  const next = at(workload.next, ...REPLICAS);
  if (typeof next === "number") return resetWarning(resource, workload, next, scale);
  if (!DEFAULTS_TO_ONE.includes(groupKind(resource)) || !workload.old || (next ?? undefined) !== undefined)
    return undefined;

  const { method, isWritten } = workload;
  // These two reset the field on every sync, whoever owns it.
  const cause =
    method === "replace"
      ? "Replace=true resets what the manifest leaves out"
      : method === "client-side" && next === null && "replicas: null removes the field";
  if (cause) return isWritten ? clearingWarning(resource, workload, cause) : undefined;
  return typeof old === "number" ? removalWarning(resource, workload, old, scale) : undefined;
}

function clearingWarning(
  resource: Resource,
  { siblings, liveReplicas }: Workload,
  cause: string,
): string | undefined {
  if (typeof liveReplicas === "number")
    return liveReplicas === 1 ? undefined : `${describeMove(liveReplicas)}: ${cause}`;
  const rival = autoscalerOf(resource, siblings);
  return rival && `spec.replicas falls to 1 until ${rival} scales it up again: ${cause}`;
}

function describeMove(live: number): string {
  return `spec.replicas ${live === 0 ? "rises" : "falls"} from ${live} to 1`;
}

function resetWarning(
  resource: Resource,
  { siblings, liveReplicas, isWritten }: Workload,
  next: number,
  scale?: Scale,
): string | undefined {
  const remedy = "leave it out of Git to let the autoscaler decide";
  // An ignored field is no drift, and a sync writes it all the same.
  const live = scale?.differing?.value ?? (isWritten && liveReplicas !== next ? liveReplicas : undefined);
  if (scale?.autoscaler && live !== undefined) {
    if (live === next) return undefined;
    return `the sync takes spec.replicas from ${live} to ${next}, against the autoscaler (${scale.autoscaler}); ${remedy}`;
  }
  if (resource.action === "same" || resource.action === "create") return undefined;
  const rival = scale ? scale.autoscaler : autoscalerOf(resource, siblings);
  return rival && `the sync may reset spec.replicas to ${next}, since ${rival} scales it too; ${remedy}`;
}

function removalWarning(
  resource: Resource,
  { siblings }: Workload,
  old: number,
  scale?: Scale,
): string | undefined {
  if (!scale || scale.managers.entries.length === 0) {
    const rival = autoscalerOf(resource, siblings);
    return rival && `spec.replicas may fall to 1 until ${rival} scales it up again`;
  }
  const { entries, applier, serverSide } = scale.managers;
  const live = scale.differing?.value ?? old;
  if (live === 1) return undefined;
  const moves = describeMove(Number(live));
  if (!serverSide) return `${moves}: client-side apply removes the field, whoever owns it`;
  const owners = ownersAt(entries, REPLICAS);
  const isSole = owners.length > 0 && owners.every((entry) => applier.includes(entry) && isApply(entry));
  return isSole ? `${moves}: ${namesOf(owners)} is its only owner` : undefined;
}

function autoscalerOf(
  { apiVersion, kind, namespace, name }: Resource,
  siblings: readonly Manifest[],
): string | undefined {
  const { group } = splitApiVersion(apiVersion);
  const found = siblings.find((sibling) => {
    if (sibling.kind !== "HorizontalPodAutoscaler" || (sibling.metadata.namespace ?? "") !== namespace)
      return false;
    const target = at(sibling, "spec", "scaleTargetRef");
    return (
      textAt(target, "kind") === kind &&
      textAt(target, "name") === name &&
      splitApiVersion(textAt(target, "apiVersion") ?? apiVersion).group === group
    );
  });
  return found && `HorizontalPodAutoscaler ${found.metadata.name}`;
}
