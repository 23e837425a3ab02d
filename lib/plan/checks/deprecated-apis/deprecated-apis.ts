// Objects that newly use an API which is deprecated in the cluster's version, or gone from it.

import type { KnownCapabilities } from "../../../argo/installation/capabilities.ts";
import { equal, groupBy } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { typeName } from "../../../kube/catalog.ts";
import { type Deprecation, deprecationOf, replacementFor } from "../../../kube/deprecations.ts";
import { describeObject, type Manifest } from "../../../kube/manifest.ts";
import { releaseOf } from "../../../kube/releases.ts";
import { whyUnserved } from "../../../kube/served.ts";
import type { ClusterChange, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { deprecatedCustomVersions } from "./custom-versions.ts";

/** With more objects of one type, an application gets one finding for them all. */
const MOST_ALIKE = 3;

export async function deprecatedApis(cluster: ClusterChange): Promise<Risk[]> {
  const risks = await deprecatedCustomVersions(cluster);
  for (const cause of cluster.changes) {
    const deprecation = cause.next && deprecationOf(cause.next.manifest);
    if (!cause.next || !deprecation) continue;
    const risk = builtinRisk(cause, cause.next.manifest, deprecation, await cluster.capabilities());
    if (risk) risks.push(risk);
  }
  const alike = groupBy(risks, ({ cause, message }) =>
    [cause.application, typeName(cause.resource), message].join("\n"),
  );
  return [...alike.values()].flatMap((all) => {
    const [first, ...others] = all;
    if (!first || all.length <= MOST_ALIKE) return all;
    const names = others.map(({ cause }) => describeObject(cause.resource));
    return { ...first, message: `${first.message}; so do ${someOf(names, 3)}` };
  });
}

function builtinRisk(
  cause: ObjectChange,
  manifest: Manifest,
  { deprecated, removed }: Deprecation,
  capabilities: KnownCapabilities,
): Risk | undefined {
  const release = releaseOf(capabilities.kubeVersion);
  if (release === undefined || release < deprecated) return undefined;
  const { old, next } = cause;
  const isGone = removed !== undefined && release >= removed && !!whyUnserved(manifest, capabilities);
  // Any write to an API that is gone fails, and the change may also be one to the cluster's version.
  const isIntroduced = isGone
    ? !equal(old?.manifest, manifest) || (!!next?.kind.unserved && !old?.kind.unserved)
    : old?.manifest.apiVersion !== manifest.apiVersion;
  if (!isIntroduced) return undefined;

  const isAssumed = capabilities.assumed.includes("kubeVersion");
  const version = `the cluster ${isAssumed ? "is assumed to run" : "runs"} 1.${release}`;
  const end = removed === undefined ? "has set no release to remove" : `removes in 1.${removed}`;
  const fate = isGone ? `removed in 1.${removed}` : `deprecated in 1.${deprecated} and ${end}`;
  const replacement = replacementFor(manifest, release);
  const remedy = replacement
    ? `Use ${replacement}.`
    : "Move to a later version of the API once the cluster serves one.";
  return {
    cause,
    code: "deprecated-api",
    severity: isGone ? "error" : "warning",
    message: `uses ${manifest.apiVersion}, which Kubernetes ${fate} (${version})`,
    remedy: isAssumed
      ? `${remedy} To give the cluster's version, annotate its Secret with driftgate.io/kube-version.`
      : remedy,
  };
}
