// An object as validating admission sees it: with its defaults, and with what the API server adds before that step.

import { asCreated } from "../../../../apply/predict/stored-by-kind.ts";
import { digest } from "../../../../base/digest.ts";
import { type PointerPath, valueInManifest } from "../../../../base/field-path.ts";
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapValues,
  objectAt,
  textAt,
} from "../../../../base/json.ts";
import { groupKind } from "../../../../kube/catalog.ts";
import { allocatedPaths, JOB_LABELS } from "../../../../kube/normalise/allocated.ts";
import { edit, editEach, fill, inherit } from "../../../../kube/schema/fill.ts";
import { isSecret } from "../../../../secrets/secret.ts";
import type { ClusterObject, Marks } from "../../cluster/cluster-change.ts";
import { assigned, gap, UNNAMED_NAMESPACE, withField } from "./gaps.ts";

/** An object is `new` in the request that creates it, and `stored` from then on. */
export type Age = "new" | "stored";

const DOUBTFUL = { isDoubtful: true };
const TEXT = { prefix: "" };

export function asSeen(object: ClusterObject, age: Age, marks: Marks = {}): JsonObject {
  const created = withHiddenValues(asCreated(object.manifest, object.kind), object);
  const completed = withFieldsOfKind(created, object, age);
  return edit(withStatus(completed, object, age), "metadata", (metadata) =>
    withServerMetadata(withMarks(metadata, marks, object), object, age),
  );
}

/** No policy gets to read a secret, since its message could quote one. */
function withHiddenValues(
  created: JsonObject,
  { manifest, sensitive = [], unknownPaths = [] }: ClusterObject,
): JsonObject {
  const keysIn = (...path: string[]) => Object.keys(objectAt(created, ...path)).map((key) => [...path, key]);
  const isMasked = (path: PointerPath) => textAt(created, ...path)?.startsWith("hmac:");
  const masked = isSecret(manifest)
    ? [...keysIn("data"), ...keysIn("metadata", "annotations").filter(isMasked)]
    : [];
  let result = created;
  for (const path of [...sensitive, ...masked]) {
    const value = valueInManifest(created, path);
    if (value === undefined) continue;
    const clues = { id: digest(value), ...(typeof value === "string" && TEXT) };
    result = withField(result, path, gap("a Secret's value", clues));
  }
  return unknownPaths.reduce(
    (rest, path) => withField(rest, path, gap("a value that is not known yet")),
    result,
  );
}

function withMarks(metadata: JsonObject, marks: Marks, { manifest }: ClusterObject): JsonObject {
  const text = (value: Json, key: string) =>
    value ?? gap(`the text of ${key}`, { ...TEXT, id: digest(manifest) });
  return Object.entries(marks).reduce(
    (rest, [field, added]) =>
      Object.keys(added).length > 0
        ? edit(rest, field, (map) => ({ ...map, ...mapValues(added, text) }))
        : rest,
    metadata,
  );
}

function withServerMetadata(metadata: JsonObject, { kind }: ClusterObject, age: Age): JsonObject {
  return fill(metadata, {
    namespace: kind.namespaced ? UNNAMED_NAMESPACE : undefined,
    name: assigned("metadata.name", { prefix: textAt(metadata, "generateName") }),
    uid: assigned("metadata.uid", TEXT),
    creationTimestamp: assigned("metadata.creationTimestamp", TEXT),
    generation: assigned("metadata.generation", { ...DOUBTFUL, id: undefined }),
    managedFields: assigned("metadata.managedFields", { ...DOUBTFUL, id: undefined }),
    resourceVersion: age === "stored" ? assigned("metadata.resourceVersion", TEXT) : undefined,
  });
}

function withStatus(object: JsonObject, { kind }: ClusterObject, age: Age): JsonObject {
  if (kind.schema.ref === "core.v1.Namespace") return { ...object, status: { phase: "Active" } };
  if (kind.origin === "built-in")
    return kind.statusSubresource ? { ...object, status: assigned("status") } : object;
  if (age === "new") return object;
  // An operator writes the status of its objects, and may give them finalizers.
  return edit(fill(object, { status: assigned("status", DOUBTFUL) }), "metadata", (metadata) =>
    fill(metadata, { finalizers: assigned("metadata.finalizers", DOUBTFUL) }),
  );
}

function withFieldsOfKind(object: JsonObject, source: ClusterObject, age: Age): JsonObject {
  const allocated = () => (age === "stored" ? withAllocated(object, source) : object);
  switch (groupKind(source.manifest)) {
    case "/Namespace":
      return edit(object, "spec", (spec) => withFinalizer(spec, "kubernetes"));
    case "/PersistentVolume":
      return edit(allocated(), "metadata", (metadata) =>
        withFinalizer(metadata, "kubernetes.io/pv-protection"),
      );
    case "/PersistentVolumeClaim":
      return edit(withDefaultClass(allocated(), "storageClassName"), "metadata", (metadata) =>
        withFinalizer(metadata, "kubernetes.io/pvc-protection"),
      );
    case "/Service":
      return edit(object, "spec", withAddresses);
    case "apps/DaemonSet":
      return withAllocated(object, source);
    case "apps/Deployment":
      return allocated();
    case "batch/Job":
      return withJobLabels(object, source);
    case "networking.k8s.io/Ingress":
      return at(object, "metadata", "annotations", "kubernetes.io/ingress.class")
        ? object
        : withDefaultClass(object, "ingressClassName");
    case "rbac.authorization.k8s.io/ClusterRole":
    case "rbac.authorization.k8s.io/Role":
      // Go writes these rules even if there are none.
      return {
        ...object,
        rules: object.aggregationRule && age === "stored" ? assigned("rules") : (object.rules ?? null),
      };
    default:
      return object;
  }
}

function withAllocated(object: JsonObject, { kind }: ClusterObject): JsonObject {
  return allocatedPaths(kind)
    .filter((path) => !path.includes("finalizers") && at(object, ...path) === undefined)
    .reduce((rest, path) => withField(rest, path, assigned(path.join("."), DOUBTFUL)), object);
}

function withFinalizer(holder: JsonObject, name: string): JsonObject {
  return { ...holder, finalizers: [...new Set([...listAt(holder, "finalizers"), name])] };
}

/** The cluster may have a default class that Git does not hold. An empty name is a choice too. */
function withDefaultClass(object: JsonObject, field: string): JsonObject {
  return edit(object, "spec", (spec) => ({ [field]: assigned(`spec.${field}`, DOUBTFUL), ...spec }));
}

function withAddresses(spec: JsonObject): JsonObject {
  if (spec.type === "ExternalName") return spec;
  const isBalanced = spec.type === "LoadBalancer";
  const addressed = fill(spec, {
    clusterIP: assigned("spec.clusterIP", { ...TEXT, unlike: "None" }),
    clusterIPs: assigned("spec.clusterIPs"),
    ipFamilies: assigned("spec.ipFamilies"),
    ipFamilyPolicy: assigned("spec.ipFamilyPolicy", TEXT),
    healthCheckNodePort:
      isBalanced && spec.externalTrafficPolicy === "Local" ? assigned("spec.healthCheckNodePort") : undefined,
  });
  const hasNodePorts =
    spec.type === "NodePort" || (isBalanced && spec.allocateLoadBalancerNodePorts !== false);
  const withNodePort = (port: JsonObject) =>
    fill(port, { nodePort: assigned("a nodePort", { id: digest([port.port, port.protocol]) }) });
  return hasNodePorts ? editEach(addressed, "ports", withNodePort) : addressed;
}

/** The server labels a Job's template with the Job's name and uid. A Job without labels shares its template's. */
function withJobLabels(job: JsonObject, { manifest }: ClusterObject): JsonObject {
  if (at(job, "spec", "manualSelector") !== false) return job;
  const { name = assigned("metadata.name", TEXT), labels } = manifest.metadata;
  const uid = assigned("metadata.uid", TEXT);
  const generated = Object.fromEntries(JOB_LABELS.map((key) => [key, key.endsWith("uid") ? uid : name]));
  const labelled = JOB_LABELS.reduce(
    (rest, key) => withField(rest, ["spec", "template", "metadata", "labels", key], generated[key] ?? null),
    withField(job, ["spec", "selector", "matchLabels", "batch.kubernetes.io/controller-uid"], uid),
  );
  const isShared = !isObject(labels) && isObject(at(job, "metadata", "labels"));
  return isShared
    ? edit(labelled, "metadata", (metadata) => inherit(metadata, "labels", generated))
    : labelled;
}
