// An object whose API the cluster does not serve fails its application, whose plan then lists no objects.
// The checks are still shown that object, so that a finding can name it.

import { referenceTo } from "../../../kube/identity.ts";
import { type ApplicationPlan, failsPlan } from "../../model/plan.ts";
import type { Resource } from "../../model/resource.ts";
import type { Deployed } from "./cluster-objects.ts";

export function isRefused(plan: ApplicationPlan): boolean {
  return failsPlan(plan) && plan.code === "invalid-object" && !plan.kind;
}

export function unservedIn(deployed: Deployed | undefined): Resource[] {
  return (deployed?.objects ?? []).flatMap(({ manifest, kind: { unserved } }) =>
    unserved?.isCertain
      ? { namespace: "", ...referenceTo(manifest), action: "same", changes: [], refusal: unserved.cause }
      : [],
  );
}
