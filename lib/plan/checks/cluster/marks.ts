import { TRACKING_ID } from "../../../argo/application/guard-settings.ts";
import { writeOptionsOf } from "../../../argo/application/sync-options.ts";
import { instanceNameOf } from "../../../argo/rules/tracked.ts";
import { listAt } from "../../../base/json.ts";
import type { DesiredState } from "../../../desired/fleet/state.ts";
import { groupKind, isCrd } from "../../../kube/catalog.ts";
import { LAST_APPLIED } from "../../../secrets/secret.ts";
import type { ClusterObject, Marks } from "./cluster-change.ts";

const MAX_LABEL_LENGTH = 63;

/** Argo CD's tracking label and annotation, and kubectl's copy of the manifest. driftgate's own sync adds none. */
export function marksOn(
  object: ClusterObject,
  { applications, installation }: DesiredState,
  server: string,
): Marks {
  const { manifest, file } = object;
  const { application } = applications.get(object.application ?? "") ?? {};
  // The Namespace of `CreateNamespace=true`, which has no file, is not tracked.
  if (!application || file === undefined || installation.syncedServers.has(server)) return {};
  const options = listAt(application.spec, "syncPolicy", "syncOptions").map(String);
  const copy = writeOptionsOf(manifest, options).method === "client-side" && { [LAST_APPLIED]: null };
  if (isCrd(manifest)) return { annotations: { ...copy } };

  const { trackingLabel, tracksByLabelOnly } = installation.rules;
  const instance = instanceNameOf(application, installation);
  const { name = "", namespace = application.spec.destination?.namespace ?? "" } = manifest.metadata;
  const id = `${instance}:${groupKind(manifest)}:${namespace}/${name}`;
  return {
    labels: trackingLabel ? { [trackingLabel]: instance.slice(0, MAX_LABEL_LENGTH) } : {},
    annotations: { ...copy, ...(!tracksByLabelOnly && { [TRACKING_ID]: id }) },
  };
}
