import type { DiffedObject } from "../../apply/update/written.ts";
import { isHook } from "../../argo/application/hooks.ts";
import {
  type Applier,
  ownWriteOptionsOf,
  type SyncWriteOptions,
  skipsValidation,
  writeOptionsOf,
} from "../../argo/application/sync-options.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";

export type WriteSettings = {
  /** The application's sync options. */
  readonly syncOptions?: readonly string[];
  /** Who writes the objects. Without one, an object that does not choose otherwise gets a server-side apply. */
  readonly applier?: Applier;
};

const UNNAMED = "an object with only a generateName cannot be applied: give it a name, or make it a hook";

/** How the manifest is written. `present` is the object that the cluster has, or the manifest that made it. */
export function chooseWrite(
  manifest: Manifest,
  { syncOptions, applier }: WriteSettings,
  present?: JsonObject,
): SyncWriteOptions {
  if (applier === "driftgate") {
    const isUnnamed = manifest.metadata.name === undefined && !isHook(manifest);
    return {
      ...ownWriteOptionsOf(manifest, syncOptions, present),
      isStrict: !skipsValidation(manifest, syncOptions),
      ...(isUnnamed && { refusal: UNNAMED }),
    };
  }
  const options = writeOptionsOf(manifest, syncOptions, present);
  if (!applier)
    return options.method === "client-side" && !options.force
      ? { method: "server-side", force: false }
      : options;
  // Argo CD names a hook itself, and `Replace=true` creates where an apply would need a name.
  const needsName = manifest.metadata.name === undefined && options.method !== "replace" && !isHook(manifest);
  return needsName ? { ...options, refusal: UNNAMED } : options;
}

/** driftgate sends all of a Secret's keys as `data`, so it also removes a key that leaves `stringData`. */
export function asAppliedBy({ applier }: WriteSettings, object: DiffedObject): DiffedObject {
  return applier === "driftgate" ? { ...object, stringKeys: [] } : object;
}
