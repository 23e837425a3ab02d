// If an application, or the set or parent that makes it, fails on the base, then all its objects are new in the plan,
// though most of them run already.

import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { idOf } from "../../desired/fleet/fleet.ts";
import { hidesApplications, lineageOf } from "../../desired/fleet/lineage.ts";
import type { ApplicationState, DesiredState } from "../../desired/fleet/state.ts";
import { referenceTo } from "../../kube/identity.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Finding } from "../model/finding.ts";

/** Folds such an application's findings into one that says so. An error stays, since it stops a sync, new or not. */
export function withUnknownBases(
  findings: readonly Finding[],
  before: DesiredState,
  after: DesiredState,
): Finding[] {
  function withoutBase({ application = "", severity }: Finding) {
    const state = after.applications.get(application);
    return state && severity !== "error" && lacksBase(state, before, after) ? state : undefined;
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

function lacksBase(state: ApplicationState, before: DesiredState, after: DesiredState): boolean {
  // The nearest link that the base has decides. Those below it are new, or were hidden by its failure.
  for (const link of lineageOf(state, after)) {
    const old = ("set" in link ? before.sets : before.applications).get(idOf(link));
    if (old) return hidesApplications(old, before);
  }
  return false;
}
