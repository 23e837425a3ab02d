import { capabilitiesOf } from "../../argo/installation/capabilities.ts";
import { throwawayKey } from "../../base/digest.ts";
import { printable } from "../../base/printable.ts";
import { maskObjects } from "../../desired/objects/combine.ts";
import { openEncrypted, withStandInFields, withStandInsDescribed } from "../../desired/objects/stand-ins.ts";
import { createCatalog } from "../../kube/catalog.ts";
import { objectKey } from "../../kube/identity.ts";
import { type Manifest, placeOf } from "../../kube/manifest.ts";
import { isInScope, type Scope } from "../../kube/scope.ts";
import { createMask, withSensitive } from "../../secrets/mask.ts";
import { maskRecord } from "../../secrets/records.ts";
import { assessCluster, joinAssessments } from "../checks/assess.ts";
import type { ClusterChange, ClusterObject } from "../checks/cluster/cluster-change.ts";
import { toClusterObjects } from "../checks/cluster/cluster-objects.ts";
import { unlistedSecrets, withSides } from "../checks/cluster/open-clusters.ts";
import { massDeletionIn } from "../checks/loss/mass-deletion.ts";
import type { Assessment } from "../model/plan.ts";
import type { Resource } from "../model/resource.ts";
import { type DiffOptions, diffObjects } from "../objects/diff-objects.ts";
import { withHashedLinked } from "../objects/hashed/link.ts";
import { comparable, inNamespace, type Manifests } from "./diff-sides.ts";

type Options = {
  readonly crds: readonly Manifest[];
  readonly namespace?: string;
  /** Predict the writes that Argo CD makes by default, in place of server-side applies. */
  readonly clientSide?: boolean;
  readonly warn: (warning: string) => void;
};

export type ManifestDiff = {
  readonly resources: readonly Resource[];
  /** Takes the two sides for all that one cluster has. */
  assess(): Promise<Assessment>;
};

/** What applying `next` over `old` does, with no application around them. Secrets are masked before they are compared. */
export async function diffManifests(
  old: Manifests,
  next: Manifests,
  { crds, namespace, clientSide, warn }: Options,
): Promise<ManifestDiff> {
  // In a catalog the last CRD wins. So each side prefers its own CRD, then a given CRD, then the other side's.
  const manifestsOf = (side: Manifests) => side.map(({ manifest }) => manifest);
  const kindOf = createCatalog([...manifestsOf(old), ...crds, ...manifestsOf(next)]);
  const oldKindOf = createCatalog([...manifestsOf(next), ...crds, ...manifestsOf(old)]);

  const key = throwawayKey();
  const mask = createMask(key);
  mask.learn(manifestsOf([...old, ...next]));
  function masked(side: Manifests) {
    const placed = side.map((object) => ({ ...object, source: 0 }));
    const marked = withStandInFields(maskObjects(placed, key), placed, key);
    return withSensitive(
      marked.map((object) => withStandInsDescribed(object, key)),
      mask,
    );
  }
  const [before, after] = comparable(
    inNamespace(old.map(openEncrypted), oldKindOf, namespace),
    inNamespace(next.map(openEncrypted), kindOf, namespace),
    kindOf,
  );
  const placed = masked(after);
  for (const repeat of describeRepeats(after)) warn(repeat);
  const existing = masked(before);
  const options: DiffOptions = {
    kindOf,
    oldKindOf,
    applier: clientSide ? "argo-cd" : undefined,
  };
  const unlinked = await diffObjects(existing, placed, options);
  const resources = await withHashedLinked(unlinked, { old: existing, next: placed }, options);
  async function assess() {
    const cluster = clusterOf(
      resources,
      toClusterObjects(existing, oldKindOf),
      toClusterObjects(placed, kindOf),
    );
    return maskRecord(
      joinAssessments([await assessCluster(cluster), { findings: massDeletionIn(resources) }]),
      mask,
    );
  }
  return { resources: maskRecord(resources, mask), assess };
}

function clusterOf(
  resources: readonly Resource[],
  before: readonly ClusterObject[],
  after: readonly ClusterObject[],
): ClusterChange {
  const listed = resources.filter(({ action, refusal }) => action !== "same" || refusal);
  const within = (objects: readonly ClusterObject[], scope: Scope) =>
    objects.filter(({ manifest }) => isInScope(manifest, scope));
  return {
    changes: withSides([...listed, ...unlistedSecrets(listed, before, after)], before, after),
    read: async (scope) => ({ before: within(before, scope), after: within(after, scope), unknown: [] }),
    capabilities: async () => capabilitiesOf([], undefined),
  };
}

function* describeRepeats(objects: Manifests): Generator<string> {
  const files = new Map<string, string>();
  for (const object of objects.filter(({ manifest }) => manifest.metadata.name)) {
    const earlier = files.get(objectKey(object.manifest));
    if (earlier) yield printable(`${placeOf(object)} is in ${earlier} too; the last one counts`);
    files.set(objectKey(object.manifest), object.file);
  }
}
