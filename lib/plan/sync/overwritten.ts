// `ignoreDifferences` hides a field from Argo CD's comparison, and a sync writes the field all the same.

import { isSecretAt } from "../../apply/update/written.ts";
import { type FieldPath, formatPath, pathsOverlap, valueInManifest } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import type { Resource } from "../model/resource.ts";
import { toChanges } from "../objects/change.ts";
import { redactResources } from "../objects/redact.ts";

/** How the cluster's object differs from the old manifest. */
export type LiveDifferences = {
  /** Whether Argo CD finds the object OutOfSync before the change. */
  readonly isDrifted: boolean;
  /** The differing fields under `ignoreDifferences`. `value` is the live value, if that may be shown. */
  readonly ignored: readonly {
    readonly steps: FieldPath;
    readonly isAbsent: boolean;
    readonly value?: Json;
  }[];
};

/** Adds the ignored fields that a write takes back to Git's values. */
export function withOverwritten(
  resource: Resource,
  next: RenderedObject,
  ignored: LiveDifferences["ignored"],
): Resource {
  if (resource.action === "create" || resource.action === "replace") return resource;
  const { manifest } = next;
  const changes = ignored.flatMap(({ steps, isAbsent, value }) => {
    // A controller fills in an aggregated ClusterRole's rules again at once.
    if (manifest.aggregationRule && steps[0] === "rules") return [];
    const wanted = valueInManifest(manifest, steps);
    if (wanted === undefined || resource.changes.some((change) => pathsOverlap(change.steps, steps)))
      return [];
    const type = isAbsent ? "add" : "change";
    return toChanges({ steps, type, old: value, next: wanted }, isSecretAt(manifest, steps));
  });
  if (changes.length === 0) return resource;
  const [shown = resource] = redactResources([{ ...resource, changes }], [], [next]);
  const paths = someOf(shown.changes.map(({ steps }) => formatPath(steps)));
  return {
    ...resource,
    action: resource.action === "same" ? "update" : resource.action,
    changes: [...resource.changes, ...shown.changes],
    warnings: [
      ...(resource.warnings ?? []),
      `the sync writes Git's value over the cluster's at ${paths}, in spite of ignoreDifferences; RespectIgnoreDifferences=true keeps the cluster's`,
    ],
  };
}
