// Runs every check on every cluster that a change touches.

import { clusterNameOf } from "../../argo/installation/clusters.ts";
import { canonicalJson, compareText } from "../../base/json.ts";
import type { DesiredState } from "../../desired/fleet/state.ts";
import { bareReference, objectKey } from "../../kube/identity.ts";
import { type Attribution, type Finding, SEVERITIES } from "../model/finding.ts";
import type { ApplicationPlan, Assessment } from "../model/plan.ts";
import { assumedPrunerOf, restingOn } from "../model/top.ts";
import { CHECKS } from "./checks.ts";
import type { ClusterChange, Risk } from "./cluster/cluster-change.ts";
import { type ClusterPorts, openClusters } from "./cluster/open-clusters.ts";
import { effectsOn } from "./consequences/consequences.ts";
import { type FindCause, massDeletionFindings } from "./loss/mass-deletion.ts";
import { withUnknownBases } from "./unknown-base.ts";

/** The findings and consequences of these plans. They must pass `maskRecord` before they are shown. */
export async function assess(
  before: DesiredState,
  after: DesiredState,
  plans: readonly ApplicationPlan[],
  ports: ClusterPorts,
): Promise<Assessment> {
  const clusters = [...after.installation.clusters, ...before.installation.clusters];
  const parts: Assessment[] = [];
  for await (const [server, cluster] of openClusters(before, after, plans, ports))
    parts.push(await assessCluster(cluster, { cluster: clusterNameOf(server, clusters) }));
  const { findings, consequences } = joinAssessments(parts);
  return { findings: withUnknownBases(findings, before, after), consequences };
}

export async function assessCluster(cluster: ClusterChange, place: Attribution = {}): Promise<Assessment> {
  const risks: Risk[] = [];
  for (const check of CHECKS) risks.push(...(await check(cluster)));
  const findings = risks.map(({ cause, object = cause.resource, ...risk }) => ({
    // What an object that is made anew gains, it gains whether or not it is deleted on the way.
    ...restingOn(
      !cause.next || risk.code === "data-loss" ? assumedPrunerOf(cause.resource) : undefined,
      risk,
    ),
    object: bareReference(object),
    file: (cause.next ?? cause.old)?.file,
    application: cause.application,
    ...place,
  }));
  return { findings, consequences: (await effectsOn(cluster)).map((effect) => ({ ...effect, ...place })) };
}

/** The assessment of a whole plan: that of its parts, and what only the whole shows. */
export async function assessWhole(
  applications: readonly ApplicationPlan[],
  parts: readonly Partial<Assessment>[],
  findCause?: FindCause,
): Promise<Assessment> {
  return joinAssessments([...parts, { findings: await massDeletionFindings(applications, findCause) }]);
}

/** In a stable order, and without repeats. */
export function joinAssessments(parts: readonly Partial<Assessment>[]): Assessment {
  const distinct = <Item>(items: readonly Item[]) => [
    ...new Map(items.map((item) => [canonicalJson(item), item])).values(),
  ];
  return {
    findings: distinct(parts.flatMap(({ findings = [] }) => findings)).sort(compareFindings),
    consequences: distinct(parts.flatMap(({ consequences = [] }) => consequences)),
  };
}

function compareFindings(a: Finding, b: Finding): number {
  const keyOf = ({ code, installation, cluster, application, object, message }: Finding) =>
    [code, installation, cluster, application, objectKey(object), message].join("\n");
  return SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) || compareText(keyOf(a), keyOf(b));
}
