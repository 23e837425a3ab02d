// The versions that a CRD in Git marks as deprecated.

import { at, textAt } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { crdsAmong, groupKind, versionsOf } from "../../../kube/catalog.ts";
import { objectKey } from "../../../kube/identity.ts";
import { describeManifest, type Manifest, splitApiVersion } from "../../../kube/manifest.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds, quotable } from "../cluster/select.ts";

const CRD = "apiextensions.k8s.io/CustomResourceDefinition";

export async function deprecatedCustomVersions(cluster: ClusterChange): Promise<Risk[]> {
  const adopters = cluster.changes.filter(
    ({ old, next }) => next?.kind.isDeprecated && old?.manifest.apiVersion !== next.manifest.apiVersion,
  );
  const definitions = adopters.length > 0 ? (await cluster.read({ kinds: [CRD] })).after : [];
  const risks = adopters.map((cause): Risk => {
    const { resource } = cause;
    const crd = definitions.find(({ manifest }) => crdsAmong([manifest]).has(groupKind(resource)));
    const { version } = splitApiVersion(resource.apiVersion);
    return {
      cause,
      code: "deprecated-api",
      severity: "warning",
      message: `uses ${resource.apiVersion}, which its CRD marks as deprecated${warningOf(crd, version)}`,
      remedy: remedyUnder(crd),
    };
  });
  const told = new Set(adopters.map(({ resource }) => objectKey(resource)));
  for (const change of changesOfKinds(cluster, [CRD]))
    risks.push(...(await newlyDeprecated(change, told, cluster)));
  return risks;
}

/** A CRD that deprecates a version which other objects in Git go on using. */
async function newlyDeprecated(
  cause: ObjectChange,
  told: ReadonlySet<string>,
  cluster: ClusterChange,
): Promise<Risk[]> {
  const { old, next } = cause;
  if (!old || !next) return [];
  const versions = deprecatedIn(next.manifest).filter(
    (version) => !deprecatedIn(old.manifest).includes(version),
  );
  if (versions.length === 0) return [];
  const { after } = await cluster.read({ kinds: [...crdsAmong([next.manifest]).keys()] });
  return versions.flatMap((version) => {
    const users = after
      .filter(
        ({ manifest }) =>
          splitApiVersion(manifest.apiVersion).version === version && !told.has(objectKey(manifest)),
      )
      .map(({ manifest }) => describeManifest(manifest));
    if (users.length === 0) return [];
    return {
      cause,
      code: "deprecated-api",
      severity: "info",
      message: `deprecates ${version}, in which Git still holds ${someOf(users, 3)}${warningOf(next, version)}`,
      remedy: remedyUnder(next),
    };
  });
}

function deprecatedIn(crd: Manifest): string[] {
  return versionsOf(crd)
    .filter((entry) => at(entry, "deprecated") === true && at(entry, "served") !== false)
    .flatMap((entry) => textAt(entry, "name") ?? []);
}

function warningOf(crd: ClusterObject | undefined, version: string): string {
  if (!crd) return "";
  const versions = versionsOf(crd.manifest);
  const index = versions.findIndex((entry) => at(entry, "name") === version);
  const warning = textAt(versions[index], "deprecationWarning");
  return warning
    ? `: "${quotable(crd, ["spec", "versions", `${index}`, "deprecationWarning"], warning)}"`
    : "";
}

/** Advises the version that is stored, if that is served and not deprecated itself. */
function remedyUnder(crd: ClusterObject | undefined): string {
  const current = (crd ? versionsOf(crd.manifest) : []).filter(
    (entry) => at(entry, "served") === true && at(entry, "deprecated") !== true,
  );
  const version = textAt(current.find((entry) => at(entry, "storage") === true) ?? current.at(-1), "name");
  return version
    ? `Use ${textAt(crd?.manifest, "spec", "group")}/${version}.`
    : "See what the CRD's authors offer in its place.";
}
