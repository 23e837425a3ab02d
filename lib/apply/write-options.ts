import type { Kind } from "../kube/catalog.ts";
import type { Manifest } from "../kube/manifest.ts";

/** How a manifest reaches the API server: as `kubectl apply`, `kubectl apply --server-side` or `kubectl replace` sends it. */
export type WriteMethod = "client-side" | "server-side" | "replace";

export type WriteOptions = {
  readonly method: WriteMethod;
  /** An apply deletes and recreates the object if the server refuses the update. A replace does so every time. */
  readonly force: boolean;
};

export type TypedManifest = { readonly manifest: Manifest; readonly kind: Kind };
export type WrittenManifest = TypedManifest & { readonly method: WriteMethod };
