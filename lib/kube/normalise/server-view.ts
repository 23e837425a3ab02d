import {
  at,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  textAt,
  without,
} from "../../base/json.ts";
import type { Kind } from "../catalog.ts";
import type { Manifest } from "../manifest.ts";
import { edit, editEach } from "../schema/fill.ts";
import { isAdmissionToleration, withoutAllocated } from "./allocated.ts";
import { asStored } from "./stored.ts";

/** Whether the manifest was read from a server, as by `kubectl get`. */
export function isServerView({ metadata }: Manifest): boolean {
  return Boolean(metadata.uid || metadata.resourceVersion);
}

/** A server's view of an object, without what the cluster chose where `manifest` leaves the choice to it. */
export function withoutServerChoices(view: Manifest, manifest: Manifest, kind: Kind): Manifest {
  const stored = asStored(manifest, kind);
  const wanted = kind.schema.ref === "core.v1.Service" ? alignedWith(view, stored) : stored;
  const rest = withoutAllocated(view, wanted, kind);
  const bare = kind.schema.ref === "batch.v1.Job" ? withoutEmptyTemplateMetadata(rest) : rest;
  const left = kind.schema.ref === "core.v1.Pod" ? withoutAdmitted(bare, wanted) : bare;
  const metadata = isObject(left.metadata) ? left.metadata : view.metadata;
  return { ...left, apiVersion: view.apiVersion, kind: view.kind, metadata };
}

/** Reorders the wanted Service's ports to match the view's. `clusterIP: None` is copied, since no server allocates it. */
function alignedWith(view: JsonObject, wanted: JsonObject): JsonObject {
  const keyOf = (port: Json) => `${at(port, "port")}/${at(port, "protocol") ?? "TCP"}`;
  return edit(wanted, "spec", (spec) => ({
    ...spec,
    ...(at(view, "spec", "clusterIP") === "None" && { clusterIP: "None" }),
    ports: listAt(view, "spec", "ports").map(
      (port) => listAt(spec, "ports").find((own) => keyOf(own) === keyOf(port)) ?? {},
    ),
  }));
}

/** A Job's template may have had metadata only for the generated labels. */
function withoutEmptyTemplateMetadata(job: JsonObject): JsonObject {
  const fields = Object.values(objectAt(job, "spec", "template", "metadata"));
  if (fields.some((value) => value !== null)) return job;
  return edit(job, "spec", (spec) => edit(spec, "template", (template) => without(template, ["metadata"])));
}

/** Admission gives a pod two tolerations, a service account and a volume with its token. */
function withoutAdmitted(pod: JsonObject, wanted: JsonObject): JsonObject {
  const given = (field: string, key: string) => listAt(wanted, "spec", field).map((item) => at(item, key));
  const isToken = (item: Json) =>
    textAt(item, "name")?.startsWith("kube-api-access-") &&
    !given("volumes", "name").includes(at(item, "name"));
  const isAdded = (item: Json) =>
    isAdmissionToleration(item) && !given("tolerations", "key").includes(at(item, "key"));
  const dropping = (object: JsonObject, field: string, test: (item: Json) => boolean | undefined) => {
    const list = object[field];
    return isList(list) ? { ...object, [field]: list.filter((item) => !test(item)) } : object;
  };
  const unmounted = (container: JsonObject) => dropping(container, "volumeMounts", isToken);
  return edit(pod, "spec", (spec) => {
    const isDefault = spec.serviceAccountName === "default" && !at(wanted, "spec", "serviceAccountName");
    const named = isDefault ? without(spec, ["serviceAccountName", "serviceAccount"]) : spec;
    const bare = dropping(dropping(named, "volumes", isToken), "tolerations", isAdded);
    return editEach(editEach(bare, "containers", unmounted), "initContainers", unmounted);
  });
}
