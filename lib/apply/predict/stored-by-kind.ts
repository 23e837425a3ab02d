// What the API server and its admission plugins do to some kinds on a write, besides defaulting them.

import { at, isList, type Json, type JsonObject, objectAt, only, without } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import { isAdmissionToleration, JOB_LABELS } from "../../kube/normalise/allocated.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import { edit, editEach, fill } from "../../kube/schema/fill.ts";
import { withKeptAllocations, withoutFieldsOfOldType } from "../update/service.ts";

const GENERATED = "(generated)";

/** What the server stores when it is sent a new object. */
export function asCreated(sent: JsonObject, kind: Kind): JsonObject {
  const stored = asStored(sent, kind);
  switch (kind.schema.ref) {
    case "batch.v1.Job":
      return withGeneratedSelector(stored);
    case "core.v1.PersistentVolumeClaim":
      return withBothSources(stored);
    case "core.v1.Pod":
      return withPriority(stored);
    case "core.v1.ServiceAccount":
      return withSecretNamesOnly(stored);
    default:
      return stored;
  }
}

/** What the server stores when it has `before`, and a write has turned that into `written`. */
export function asUpdated(before: JsonObject, written: JsonObject, kind: Kind): JsonObject {
  const stored = asStored(written, kind);
  switch (kind.schema.ref) {
    case "batch.v1.Job":
      return withoutGeneratedLabels(stored);
    case "core.v1.Namespace":
      // Only `/finalize` writes a Namespace's spec.
      return { ...stored, spec: before.spec ?? {} };
    case "core.v1.PersistentVolumeClaim":
      return withBothSources(stored);
    case "core.v1.Pod":
      return withAdmitted(before, stored);
    case "core.v1.Service":
      return withoutFieldsOfOldType(before, withKeptAllocations(before, stored));
    case "core.v1.ServiceAccount":
      return withSecretNamesOnly(stored);
    default:
      return stored;
  }
}

/** A Job's selector and labels hold its uid. They are generated once, so a write that leaves them out is refused. */
function withGeneratedSelector(job: JsonObject): JsonObject {
  if (at(job, "spec", "manualSelector") !== false) return job;
  const generated = Object.fromEntries(JOB_LABELS.map((label) => [label, GENERATED]));
  const labelled = (metadata: JsonObject) => edit(metadata, "labels", (labels) => fill(labels, generated));
  return edit(job, "spec", (spec) =>
    edit(
      fill(spec, { selector: { matchLabels: { "batch.kubernetes.io/controller-uid": GENERATED } } }),
      "template",
      (template) => edit(template, "metadata", labelled),
    ),
  );
}

/** A Job without labels gets its template's. The stand-ins among them would show as a change. */
function withoutGeneratedLabels(job: JsonObject): JsonObject {
  if (!Object.values(objectAt(job, "metadata", "labels")).includes(GENERATED)) return job;
  return edit(job, "metadata", (metadata) => {
    const labels = Object.entries(objectAt(metadata, "labels")).filter(([, value]) => value !== GENERATED);
    return labels.length > 0
      ? { ...metadata, labels: Object.fromEntries(labels) }
      : without(metadata, ["labels"]);
  });
}

/** The server copies a claim's `dataSource` and `dataSourceRef` to each other, except in a template. */
function withBothSources(claim: JsonObject): JsonObject {
  const source = at(claim, "spec", "dataSource");
  const reference = at(claim, "spec", "dataSourceRef");
  if (source === undefined && reference === undefined) return claim;
  const isLocal = !at(reference, "namespace");
  return edit(claim, "spec", (spec) =>
    fill(spec, { dataSource: isLocal ? reference : undefined, dataSourceRef: source }),
  );
}

function withSecretNamesOnly(account: JsonObject): JsonObject {
  return editEach(account, "secrets", (reference) => only(reference, ["name"]));
}

/** What admission gives a pod that names no priority class. */
function withPriority(pod: JsonObject): JsonObject {
  return edit(pod, "spec", (spec) =>
    spec.priorityClassName ? spec : fill(spec, { priority: 0, preemptionPolicy: "PreemptLowerPriority" }),
  );
}

/** On every update, admission gives a pod its priority and the default tolerations again. */
function withAdmitted(before: JsonObject, pod: JsonObject): JsonObject {
  const had = objectAt(before, "spec");
  return edit(pod, "spec", (written) => {
    const spec = fill(written, only(had, ["priority", "preemptionPolicy"]));
    const { tolerations: given = [] } = spec;
    if (!isList(had.tolerations) || !isList(given)) return spec;
    const isMissing = (item: Json) => !given.some((own) => at(own, "key") === at(item, "key"));
    const missing = had.tolerations.filter(isAdmissionToleration).filter(isMissing);
    return missing.length > 0 ? { ...spec, tolerations: [...given, ...missing] } : spec;
  });
}
