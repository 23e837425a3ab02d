import type { Effect } from "../../model/consequence.ts";
import type { ClusterChange } from "../cluster/cluster-change.ts";

/** `application` is the one that has the workload. */
export async function effectsOn(_cluster: ClusterChange): Promise<(Effect & { application?: string })[]> {
  return [];
}
