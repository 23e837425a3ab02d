import type { Application } from "../../argo/application/application.ts";
import { syncOption } from "../../argo/application/sync-options.ts";
import { at, isObject, only, withoutNulls } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";

export type MadeNamespace = {
  readonly manifest: Manifest;
  /** With `managedNamespaceMetadata`, every sync applies it. Without, it is only created if it is missing. */
  readonly isManaged: boolean;
};

/** The Namespace that `CreateNamespace=true` makes. It is never pruned, and a manifest of it in Git wins. */
export function namespaceToMake(
  application: Application,
  objects: readonly { readonly manifest: Manifest }[],
): MadeNamespace | undefined {
  const name = application.spec.destination?.namespace;
  if (!name || syncOption("CreateNamespace", {}, application) !== "true") return undefined;
  const managed = withoutNulls(at(application.spec, "syncPolicy", "managedNamespaceMetadata") ?? null);
  const metadata = { ...(isObject(managed) && only(managed, ["labels", "annotations"])), name };
  const manifest = { apiVersion: "v1", kind: "Namespace", metadata };
  const key = objectKey(manifest);
  const isInGit = objects.some(
    (object) => object.manifest.kind === "Namespace" && objectKey(object.manifest) === key,
  );
  return isInGit ? undefined : { manifest, isManaged: isObject(managed) };
}
