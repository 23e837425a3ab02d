import { groupKind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import type { Scope } from "./cluster-change.ts";

export function isInScope(manifest: Manifest, { namespace, kinds }: Scope): boolean {
  const kind = groupKind(manifest);
  const home = kind === "/Namespace" ? manifest.metadata.name : manifest.metadata.namespace;
  return (kinds?.includes(kind) ?? true) && (namespace === undefined || home === namespace);
}
