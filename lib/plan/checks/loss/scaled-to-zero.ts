import { groupKind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import type { ClusterChange, Risk } from "../cluster/cluster-change.ts";
import { REPLICATED_KINDS, refersTo } from "../cluster/pods.ts";
import { scalingIn } from "./replicas.ts";

export async function scaledToZero(cluster: ClusterChange): Promise<Risk[]> {
  const risks: Risk[] = [];
  for (const cause of cluster.changes) {
    const { from, to } = scalingIn(cause) ?? {};
    if (to !== 0 || !cause.next) continue;
    // A custom kind's default is not known, and may be zero.
    if (from === undefined && !REPLICATED_KINDS.includes(groupKind(cause.resource))) continue;
    if (await isRunByAnother(cause.next.manifest, cluster)) continue;
    risks.push({
      cause,
      code: "scaled-to-zero",
      severity: "warning",
      message: `is scaled ${from === undefined ? "" : `from ${from} `}to 0 replicas, so all its pods stop`,
      remedy: "Keep at least one replica, unless it is meant to stop.",
    });
  }
  return risks;
}

/** KEDA scales a workload up from zero, and a Rollout runs the pods of its `workloadRef`. A plain autoscaler does neither. */
async function isRunByAnother(workload: Manifest, cluster: ClusterChange): Promise<boolean> {
  const { namespace } = workload.metadata;
  const { after } = await cluster.read({ namespace, kinds: ["keda.sh/ScaledObject", "argoproj.io/Rollout"] });
  return after.some(({ manifest }) =>
    refersTo(manifest, manifest.kind === "Rollout" ? "workloadRef" : "scaleTargetRef", workload),
  );
}
