import type { Application } from "../argo/application/application.ts";
import type { Installation } from "../argo/installation/installation.ts";
import { instanceNameOf, markedFor } from "../argo/rules/tracked.ts";
import { trackingKeysOf } from "../argo/rules/tracking.ts";
import type { PointerPath } from "../base/field-path.ts";
import type { JsonObject } from "../base/json.ts";

/** Where Argo CD marks an object as an application's. */
export function trackingPaths(installation: Installation): PointerPath[] {
  return Object.entries(trackingKeysOf(installation)).flatMap(([field, keys]) =>
    keys.map((key) => ["metadata", field, key]),
  );
}

/** The other application that Argo CD has marked the object for, if any. */
export function otherTracker(
  live: JsonObject,
  application: Application,
  installation: Installation,
): string | undefined {
  const tracker = markedFor(live, installation);
  return tracker === instanceNameOf(application, installation) ? undefined : tracker?.replace("_", "/");
}
