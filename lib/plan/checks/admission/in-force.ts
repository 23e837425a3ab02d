// What the API server's admission goes by once a change is merged. That is not always what Git then holds.

import { remember } from "../../../base/concurrency.ts";
import { canonicalJson, groupBy } from "../../../base/json.ts";
import { objectKey } from "../../../kube/identity.ts";
import { isPruned } from "../../model/resource.ts";
import type {
  ClusterChange,
  ClusterObject,
  Contents,
  ObjectChange,
  Scope,
} from "../cluster/cluster-change.ts";

/**
 * The same cluster, but `read` finds under `after` what the cluster then holds. An object that leaves Git stays until it
 * is pruned. The `withheld` changes are taken not to happen, so their objects stay as the base has them.
 */
export function inForce(cluster: ClusterChange, withheld: readonly ObjectChange[] = []): ClusterChange {
  const keysOf = (changes: readonly ObjectChange[]) =>
    new Set(changes.map(({ resource }) => objectKey(resource)));
  const keyOf = ({ manifest }: ClusterObject) => objectKey(manifest);
  const changes = cluster.changes.filter((change) => !withheld.includes(change));
  const undone = keysOf(withheld);
  const synced = keysOf(changes.filter(({ resource, next }) => next || isPruned(resource)));

  async function read(scope: Scope): Promise<Contents> {
    const contents = await cluster.read(scope);
    const written = contents.after.filter((object) => !undone.has(keyOf(object)));
    const present = new Set(written.filter((object) => !isBareNamespace(object)).map(keyOf));
    const staying = contents.before.filter(
      (object) => !present.has(keyOf(object)) && !synced.has(keyOf(object)),
    );
    return { ...contents, after: [...written, ...staying] };
  }

  const answers = new Map<string, Promise<Contents>>();
  return { ...cluster, changes, read: (scope) => remember(answers, canonicalJson(scope), () => read(scope)) };
}

/** `CreateNamespace=true` alone leaves the labels of an existing Namespace as they are. */
function isBareNamespace({ manifest, file }: ClusterObject): boolean {
  return manifest.kind === "Namespace" && file === undefined && !manifest.metadata.labels;
}

/** Whether the object leaves Git, and the sync leaves it in the cluster. */
export function isLeftBehind({ resource, next }: ObjectChange): boolean {
  return !next && !isPruned(resource);
}

/** The edits among these changes that wait for a sync by hand, by application. Other applications may sync before them. */
export function editsAwaitingSync(changes: readonly ObjectChange[]): Map<string, ObjectChange[]> {
  const edits = changes.filter(
    ({ awaitsSync, old, next, resource }) => awaitsSync && old && next && resource.action !== "same",
  );
  return groupBy(edits, ({ application }) => application ?? "");
}
