// How many replicas a manifest asks for, and how a sync changes that.

import { type PointerPath, valueAt } from "../../../base/field-path.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { failsSync } from "../../model/resource.ts";
import { REPLICAS } from "../../ownership/replicas.ts";
import type { ClusterObject, ObjectChange } from "../cluster/cluster-change.ts";
import { REPLICATED_KINDS } from "../cluster/pods.ts";
import { writes } from "../cluster/select.ts";

/** A side is absent where the manifest states no number. */
type Scaling = { readonly from?: number; readonly to?: number };

/** Undefined unless the sync that this change starts writes another count to an object that exists. */
export function scalingIn(change: ObjectChange): Scaling | undefined {
  const { old, next, resource, startsNoSync } = change;
  const path = next && replicasPathOf(next);
  if (!old || !path || startsNoSync || failsSync(resource) || !writes(change, path)) return undefined;
  const from = countOf(valueAt(old.manifest, path));
  const to = countOf(valueAt(next.manifest, path));
  return from === to ? undefined : { from, to };
}

export function countOf(value: unknown): number | undefined {
  return typeof value === "number" && Number.isInteger(value) && value >= 0 ? value : undefined;
}

function replicasPathOf({ manifest, kind }: ClusterObject): PointerPath | undefined {
  return REPLICATED_KINDS.includes(groupKind(manifest)) ? REPLICAS : kind.replicasPath;
}
