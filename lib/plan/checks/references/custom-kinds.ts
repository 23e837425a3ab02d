// A CRD, or a version that it serves, goes while Git still has objects of that type.

import { at, groupBy, textAt } from "../../../base/json.ts";
import { crdsAmong, groupKind, versionsOf } from "../../../kube/catalog.ts";
import { type Manifest, splitApiVersion } from "../../../kube/manifest.ts";
import type { ClusterChange, ClusterObject } from "../cluster/cluster-change.ts";
import { readAll } from "../cluster/select.ts";
import type { Breakage, Use } from "./findings.ts";

const CRD = "apiextensions.k8s.io/CustomResourceDefinition";

export async function lostCustomKinds(cluster: ClusterChange): Promise<Breakage[]> {
  const suspects = cluster.changes.flatMap((cause) =>
    [...crdsAmong(cause.old ? [cause.old.manifest] : [])].flatMap(([kind, crd]) => {
      const kept = cause.next ? servedBy(cause.next.manifest) : [];
      const lost = servedBy(crd).filter((version) => !kept.includes(version));
      return lost.length > 0 ? { cause, kind, lost } : [];
    }),
  );
  const { after } = await readAll(cluster, [{ kinds: suspects.map(({ kind }) => kind) }]);
  if (after.length === 0) return [];
  const usersByKind = groupBy(after, ({ manifest }) => groupKind(manifest));
  const definitions = (await readAll(cluster, [{ kinds: [CRD] }])).after;

  return suspects.flatMap(({ cause, kind, lost }) => {
    const others = definitions.filter(({ manifest }) => manifest.metadata.name === cause.resource.name);
    const served = others.flatMap(({ manifest }) => servedBy(manifest));
    const uses = (usersByKind.get(kind) ?? [])
      .filter((user) => lost.includes(versionOf(user)) && !served.includes(versionOf(user)))
      .map((user): Use => {
        const part = others.length > 0 ? { type: "version" as const, name: versionOf(user) } : undefined;
        return { user, part, severity: "error" };
      });
    return uses.length > 0 ? { cause, uses } : [];
  });
}

function servedBy(crd: Manifest): string[] {
  return versionsOf(crd).flatMap((version) =>
    at(version, "served") === false ? [] : (textAt(version, "name") ?? []),
  );
}

function versionOf({ manifest }: ClusterObject): string {
  return splitApiVersion(manifest.apiVersion).version;
}
