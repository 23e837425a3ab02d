import { at, isObject, type Json } from "../../base/json.ts";
import { type Manifest, timestamp, toManifests } from "../../kube/manifest.ts";
import { type Apply, apply } from "./apply.ts";
import { type MergeResult, update } from "./write.ts";

/** Like `toManifests`, but keeps the nulls in metadata, because applying a null takes ownership of the field. */
export function toConfigs(document: Json): Manifest[] {
  const metadata = at(document, "metadata");
  return toManifests(document).map((manifest) => {
    const isListed = at(document, "kind") !== manifest.kind;
    return isObject(metadata) && !isListed
      ? { ...manifest, metadata: { ...metadata, ...manifest.metadata } }
      : manifest;
  });
}

type Request = Pick<Apply, "kind" | "live" | "manager" | "force"> & { readonly update?: boolean };

/** The object with its `managedFields`, or the conflicts, if a manager of any name sent the request now. */
export function mergeNow(config: Manifest, { kind, live, manager, ...how }: Request): MergeResult {
  const write = { kind, live, manager, time: timestamp(Date.now()) };
  return how.update ? update(config, write) : apply(config, { ...write, force: how.force });
}

/** Why a prediction may be wrong. `names` are the caller's words for its inputs. */
export function doubtsOf(
  { schema }: MergeResult,
  config: Manifest,
  live: Manifest | undefined,
  names: { crds: string; live: string },
): string[] {
  return [
    schema === "none" &&
      `no schema for ${config.kind} in ${config.apiVersion}, so its lists are taken as atomic: pass ${names.crds}`,
    live &&
      !live.metadata.managedFields &&
      `${names.live} has no managedFields: kubectl get prints them only with --show-managed-fields`,
  ].flatMap((doubt) => doubt || []);
}
