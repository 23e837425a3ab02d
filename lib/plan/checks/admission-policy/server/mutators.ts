import { at, type Json, listAt, objectAt } from "../../../../base/json.ts";
import { describeManifest, type Manifest } from "../../../../kube/manifest.ts";
import type { ClusterObject } from "../../cluster/cluster-change.ts";
import { podRequest, type Request, type Side } from "../requests/requests.ts";
import { match } from "./matching.ts";
import { ADMISSION } from "./policies.ts";

const KINDS = [`${ADMISSION}/MutatingWebhookConfiguration`, `${ADMISSION}/MutatingAdmissionPolicy`];

/** Names a webhook or a mutating policy in Git that gets the request first, and so may mend the object. */
export async function mutatorOf(request: Request, side: Side): Promise<string | undefined> {
  if (request.operation === "DELETE") return undefined;
  for (const { manifest } of (await side.cluster.read({ kinds: KINDS }))[side.time]) {
    for (const criteria of criteriaOf(manifest)) {
      const hasRules = listAt(criteria, "resourceRules").length > 0;
      if (hasRules && (await match(criteria, request, side))) return describeManifest(manifest);
    }
  }
  return undefined;
}

export function mutatorOfPods(workload: ClusterObject, side: Side): Promise<string | undefined> {
  return mutatorOf(podRequest(workload, side), side);
}

function criteriaOf(manifest: Manifest): Json[] {
  return [
    objectAt(manifest, "spec", "matchConstraints"),
    ...listAt(manifest, "webhooks").map((hook) => ({
      ...objectAt(hook),
      resourceRules: at(hook, "rules") ?? null,
    })),
  ];
}
