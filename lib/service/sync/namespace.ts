import { syncOption } from "../../argo/application/sync-options.ts";
import { at, objectAt, only } from "../../base/json.ts";
import { objectKey } from "../../kube/reference.ts";
import type { Result } from "../../sync/record.ts";
import { readable } from "./cluster.ts";
import { type Pass, resultFor } from "./context.ts";
import { catchAsResult } from "./write.ts";

/** `CreateNamespace=true`, with `managedNamespaceMetadata`. The namespace is not in the inventory, so it is never pruned. */
export async function ensureNamespace({
  application,
  desired,
  cluster,
  results,
}: Pass): Promise<Result | undefined> {
  const name = application.spec.destination?.namespace;
  if (!name || syncOption("CreateNamespace", {}, application) !== "true") return undefined;
  const type = { apiVersion: "v1", kind: "Namespace" };
  const namespace = { ...type, plural: "namespaces", name };
  const key = objectKey(namespace);
  // A Namespace manifest in Git wins. Both use one field manager, so this apply would remove its fields.
  const managed = desired.byKey.has(key)
    ? undefined
    : at(application.spec, "syncPolicy", "managedNamespaceMetadata");
  const metadata = only(objectAt(managed), ["labels", "annotations"]);

  const result = await catchAsResult(namespace, { isSecret: false }, async () => {
    const live = readable(await cluster.read(namespace));
    const isSet = Object.entries(metadata).every(([field, map]) =>
      Object.entries(objectAt(map)).every(([label, text]) => at(live, "metadata", field, label) === text),
    );
    if (live && isSet) return undefined;
    await cluster.apply(namespace, { ...type, metadata: { ...metadata, name } });
    return resultFor(namespace, live ? "update" : "create");
  });
  if (result) results.set(`${key} (destination)`, result);
  return result;
}
