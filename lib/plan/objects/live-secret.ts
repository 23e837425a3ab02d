import { unknown } from "../../apply/difference/unknown.ts";
import type { WriteRequest } from "../../apply/predict/predict.ts";
import { at, type JsonObject, mapValues } from "../../base/json.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { edit } from "../../kube/schema/fill.ts";

/**
 * A plan has masks for a Secret's values, and cannot compare them with live values. So each live value is taken to be
 * the earlier manifest's. A key that only the new manifest has is unknown: the cluster may hold the new value already.
 */
export function withMasks(live: JsonObject, { manifest, kind, earlier }: WriteRequest): JsonObject {
  const had = earlier && asStored(earlier.manifest, earlier.kind);
  const wanted = asStored(manifest, kind);
  const maskOf = (key: string) =>
    at(had, "data", key) ?? (at(wanted, "data", key) === undefined ? "" : unknown("a sync"));
  return edit(live, "data", (data) => mapValues(data, (_, key) => maskOf(key)));
}
