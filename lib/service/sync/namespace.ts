import { digest } from "../../base/digest.ts";
import { at, type JsonObject, objectAt } from "../../base/json.ts";
import { objectKey, referenceTo } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { namespaceToMake } from "../../plan/sync/namespace.ts";
import type { Result } from "../../sync/record.ts";
import { takeoverOf } from "../../sync/takeover.ts";
import { trackingPaths } from "../../sync/tracking.ts";
import { readable } from "./cluster.ts";
import { type Pass, resultFor } from "./context.ts";
import { catchAsResult } from "./write.ts";

/** `managedNamespaceMetadata` is only a part of a Namespace, so only what Argo CD applied is taken over. */
const AS_A_PART = { syncPolicy: { syncOptions: ["ServerSideApply=true", "ClientSideApplyMigration=false"] } };

/** `CreateNamespace=true`. The Namespace is not in the inventory, so it is never pruned. */
export async function ensureNamespace(pass: Pass): Promise<Result | undefined> {
  const { application, installation, desired, cluster, journal, results, dryRun } = pass;
  const made = namespaceToMake(application, desired.objects);
  if (!made) return undefined;
  const { manifest, isManaged } = made;
  const namespace = { ...referenceTo(manifest), plural: "namespaces" };
  const managedNamespace = isManaged ? digest(manifest) : undefined;
  // The live object cannot show that a label has left Git, since other applications may write to it under the same name.
  const isChanged = isManaged && (journal.record.managedNamespace ?? managedNamespace) !== managedNamespace;

  const result = await catchAsResult(namespace, { isSecret: false }, async () => {
    const live = readable(await cluster.read(namespace));
    if (live && !isChanged && hasMetadataOf(manifest, live)) return undefined;
    const options = { application: { ...application, spec: AS_A_PART }, kept: trackingPaths(installation) };
    const takeover = live && !dryRun && takeoverOf(live, manifest, options);
    if (takeover) await cluster.patch(namespace, takeover.patch);
    await cluster.apply(namespace, manifest);
    return resultFor(namespace, live ? "update" : "create");
  });
  if (result) results.set(`${objectKey(namespace)} (destination)`, result);
  if (result?.action !== "wait" && result?.action !== "fail") journal.note({ managedNamespace });
  return result;
}

function hasMetadataOf({ metadata }: Manifest, live: JsonObject): boolean {
  return ["labels", "annotations"].every((field) =>
    Object.entries(objectAt(metadata, field)).every(
      ([name, text]) => at(live, "metadata", field, name) === text,
    ),
  );
}
