// A StatefulSet's claims are named after it. Under another name or in another namespace, it does not find its data.

import { at, listAt, textAt } from "../../../base/json.ts";
import { describeManifest, type Manifest } from "../../../kube/manifest.ts";
import { containersOf, podTemplateOf } from "../../../kube/workloads.ts";
import type { ClusterChange, Risk } from "../cluster/cluster-change.ts";
import { changesOfKinds } from "../cluster/select.ts";
import { deletesClaims } from "./volumes.ts";

/** With one of these, a new claim may get data that exists. */
const DATA_SOURCES = ["dataSource", "dataSourceRef", "volumeName", "selector"];

export async function renamedStatefulSets(cluster: ClusterChange): Promise<Risk[]> {
  const changes = changesOfKinds(cluster, ["apps/StatefulSet"]);
  // A set that deletes its claims has a graver finding of its own.
  const gone = changes.filter(({ old, next }) => old && !next && !deletesClaims(old.manifest, "whenDeleted"));
  const risks: Risk[] = [];
  for (const cause of changes) {
    const set = !cause.old && cause.next?.manifest;
    if (!set) continue;
    const index = gone.findIndex(
      ({ old, application }) => old && application === cause.application && isSuccessor(set, old.manifest),
    );
    const earlier = index < 0 ? undefined : gone.splice(index, 1)[0]?.old;
    if (!earlier || (await holdsClaimsOf(set, cluster))) continue;
    risks.push({
      cause,
      code: "data-loss",
      severity: "warning",
      message: `takes the place of ${describeManifest(earlier.manifest)} and starts with empty volumes, since claims are named after their set`,
      remedy: "Keep the old name and namespace, or copy the data to the new claims. The old claims stay.",
    });
  }
  return risks;
}

/** Whether it runs the same program, on a claim template of the same name. */
function isSuccessor(set: Manifest, old: Manifest): boolean {
  const overlap = (read: (set: Manifest) => string[]) => read(set).some((each) => read(old).includes(each));
  return overlap(emptyClaimsOf) && overlap(programsOf);
}

function emptyClaimsOf(set: Manifest): string[] {
  return listAt(set, "spec", "volumeClaimTemplates")
    .filter((template) => !DATA_SOURCES.some((field) => at(template, "spec", field)))
    .flatMap((template) => textAt(template, "metadata", "name") ?? []);
}

/** Its images, without registry, tag or digest. */
function programsOf(set: Manifest): string[] {
  const template = podTemplateOf(set);
  return (template ? containersOf(template) : []).flatMap(
    (container) => textAt(container, "image")?.split("/").at(-1)?.split(/[:@]/)[0] ?? [],
  );
}

async function holdsClaimsOf(set: Manifest, cluster: ClusterChange): Promise<boolean> {
  const { name, namespace } = set.metadata;
  const { after } = await cluster.read({ namespace, kinds: ["/PersistentVolumeClaim"] });
  return emptyClaimsOf(set).every((claim) =>
    after.some(({ manifest }) => manifest.metadata.name === `${claim}-${name}-0`),
  );
}
