// An application that cannot be rendered on the base has only new objects in the plan, though most of them run already.

import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import type { DesiredState } from "../../desired/fleet/state.ts";
import { referenceTo } from "../../kube/identity.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Finding } from "../model/finding.ts";

/** Folds such an application's findings into one that says so. An error stays, since it stops a sync, new or not. */
export function withUnknownBases(findings: readonly Finding[], before: DesiredState): Finding[] {
  function withoutBase({ application = "", severity }: Finding) {
    const state = before.applications.get(application);
    return state?.problem && !state.published && severity !== "error" ? state : undefined;
  }
  return [...groupBy(findings, withoutBase)].flatMap(([state, risks]) => {
    const [first] = risks;
    if (!state || !first) return risks;
    const listed = someOf(risks.map(({ code, object }) => `${code} on ${describeObject(object)}`));
    const { application, cluster, file } = first;
    return {
      code: "not-evaluated",
      severity: "info",
      object: referenceTo(state.application),
      message: `cannot be rendered on the base, so it is unknown whether these are new: ${listed}`,
      remedy: "Compare those objects with what runs in the cluster.",
      application,
      cluster,
      file,
    };
  });
}
