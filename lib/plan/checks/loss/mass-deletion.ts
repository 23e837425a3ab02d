// Unlike a `Check`, this looks at the whole plan, across its clusters and installations.

import { someOf } from "../../../base/printable.ts";
import { applicationId, bareReference } from "../../../kube/identity.ts";
import type { Finding } from "../../model/finding.ts";
import {
  type ApplicationPlan,
  isLeaving,
  largeDeletionAmong,
  losesAll,
  lossesOf,
  MASS_OBJECTS,
} from "../../model/plan.ts";
import { isDestructive, type Resource } from "../../model/resource.ts";
import { assumedPrunerOf, restingOn } from "../../model/top.ts";

/** The changed file that caused a finding, if one is known. */
export type FindCause = (finding: Finding) => Promise<string | undefined>;

const APPLICATION = { apiVersion: "argoproj.io/v1alpha1", kind: "Application" };
const CHECK_PATHS = "Check that no path, selector or generator is mistyped.";
const HAND_OVER = "Take the resources finalizer off the old Application in an earlier change.";

/** Each large deletion has a finding of its own, so that no other one hides it or shares its waiver. */
export async function massDeletionFindings(
  applications: readonly ApplicationPlan[],
  findCause?: FindCause,
): Promise<Finding[]> {
  const isLarge = (plan: ApplicationPlan) => lossesOf(plan).length >= MASS_OBJECTS;
  const small = applications.filter((plan) => !isLarge(plan));
  const losing = small.filter((plan) => lossesOf(plan).length > 0);
  const groups = [
    ...applications.filter(isLarge).map((plan) => [plan]),
    ...(largeDeletionAmong(small) ? [losing] : losing.filter(losesAll).map((plan) => [plan])),
  ];
  const findings: Finding[] = [];
  for (const group of groups) {
    const largest = group.reduce((most, each) =>
      lossesOf(each).length > lossesOf(most).length ? each : most,
    );
    const own = findingOn(largest);
    // A removed application's manifests may go too, but they are not why it is removed.
    const file = (await findCause?.(largest.lifecycle ? { ...own, file: undefined } : own)) ?? own.file;
    findings.push({ ...(group.length > 1 ? findingOnAll(group) : own), file });
  }
  return findings;
}

/** For a comparison of plain manifests, which has no Application to name. */
export function massDeletionIn(resources: readonly Resource[]): Finding[] {
  const losses = resources.filter(isLeaving);
  const [first] = losses;
  const isAll = losses.length > 1 && losses.length === resources.length;
  if (!first || (losses.length < MASS_OBJECTS && !isAll)) return [];
  return [
    {
      code: "mass-deletion",
      severity: "error",
      object: bareReference(first),
      message: `is one of ${losses.length} objects that are deleted`,
      remedy: "Check that the new side is complete.",
      file: first.file,
    },
  ];
}

function findingOn(plan: ApplicationPlan): Finding {
  const { installation, cluster, namespace, name, lifecycle } = plan;
  const losses = lossesOf(plan);
  return {
    ...weigh(`${lifecycle ? "is removed with" : "loses"}${losesAll(plan) ? " all its" : ""}`, losses),
    object: { ...APPLICATION, namespace, name },
    file: losses.find(({ file }) => file)?.file,
    application: applicationId(plan),
    cluster,
    ...(installation && { installation }),
  };
}

/** It names only the places that they all share, so a waiver for one of them does not cover it. */
function findingOnAll(plans: readonly ApplicationPlan[]): Finding {
  const shared = (key: "namespace" | "cluster" | "installation") => {
    const [value, ...others] = new Set(plans.map((plan) => plan[key]));
    return others.length > 0 ? "*" : value;
  };
  const names = plans.map(({ name }) => name);
  const installation = shared("installation");
  return {
    ...weigh(`stands for ${plans.length} applications (${someOf(names)}) that lose`, plans.flatMap(lossesOf)),
    object: { ...APPLICATION, namespace: shared("namespace"), name: "*" },
    cluster: shared("cluster"),
    ...(installation && { installation }),
  };
}

function weigh(
  opening: string,
  losses: readonly Resource[],
): Pick<Finding, "code" | "severity" | "message" | "remedy"> {
  const raced = losses.filter(({ removal }) => removal?.racesMove);
  const deleted = losses.filter((each) => isDestructive(each) && !each.removal?.racesMove);
  const share = ({ length }: readonly Resource[]) =>
    length < losses.length ? `of which ${length}` : "which";
  let fate = "which stay in the cluster for now";
  if (deleted.length > 0) fate = `${share(deleted)} ${deleted.length === 1 ? "is" : "are"} deleted`;
  else if (raced.length > 0)
    fate = `${share(raced)} may be deleted before another application takes them over`;
  const tops = (deleted.length > 0 ? deleted : raced).map(assumedPrunerOf);
  return restingOn(tops.every(Boolean) ? tops[0] : undefined, {
    code: "mass-deletion",
    severity: deleted.length > 0 ? "error" : "warning",
    message: `${opening} ${losses.length} object${losses.length === 1 ? "" : "s"}, ${fate}`,
    remedy:
      raced.length > deleted.length
        ? HAND_OVER
        : `${CHECK_PATHS} If the deletion is meant, waive this finding.`,
  });
}
