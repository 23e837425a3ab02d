import type { Application } from "../argo/application/application.ts";
import type { Installation } from "../argo/installation/installation.ts";
import { trackingKeysOf } from "../argo/rules/tracking.ts";
import type { PointerPath } from "../base/field-path.ts";
import { type JsonObject, textAt } from "../base/json.ts";
import { annotation } from "../kube/manifest.ts";

export const TRACKING_ID = "argocd.argoproj.io/tracking-id";

/** Where Argo CD marks an object as an application's. */
export function trackingPaths(installation: Installation): PointerPath[] {
  return Object.entries(trackingKeysOf(installation)).flatMap(([field, keys]) =>
    keys.map((key) => ["metadata", field, key]),
  );
}

/** The other application that Argo CD has marked the object for, if any. */
export function otherTracker(
  live: JsonObject,
  { metadata }: Application,
  { rules, namespace }: Installation,
): string | undefined {
  const tracker = rules.tracksByLabelOnly
    ? textAt(live, "metadata", "labels", rules.trackingLabel ?? "")
    : /^([^:]+):[^:/]*\/[^:/]*:/.exec(annotation(live, TRACKING_ID) ?? "")?.[1];
  const own = metadata.namespace === namespace ? metadata.name : `${metadata.namespace}_${metadata.name}`;
  return tracker && tracker !== own ? tracker.replace("_", "/") : undefined;
}
