// The pod that a workload's controller makes, and what the API server's own admission plugins add to any pod.

import { isUnknown } from "../../../../apply/difference/unknown.ts";
import {
  at,
  equal,
  isList,
  type Json,
  type JsonObject,
  listAt,
  only,
  own,
  textAt,
} from "../../../../base/json.ts";
import { groupKind } from "../../../../kube/catalog.ts";
import type { Manifest } from "../../../../kube/manifest.ts";
import { JOB_LABELS } from "../../../../kube/normalise/allocated.ts";
import { asStored } from "../../../../kube/normalise/stored.ts";
import { edit, editEach, fill, inherit } from "../../../../kube/schema/fill.ts";
import { podTemplateOf } from "../../../../kube/workloads.ts";
import type { ClusterObject } from "../../cluster/cluster-change.ts";
import { assigned, gap, withField } from "./gaps.ts";

type Controller = {
  /** The `apiVersion` and `kind` of the pod's owner. */
  readonly owner: readonly [string, string];
  readonly labels: readonly string[];
  complete?(spec: JsonObject, workload: JsonObject): JsonObject;
};

const REVISION = "controller-revision-hash";
const REPLICA_SET = ["apps/v1", "ReplicaSet"] as const;
const JOB: Controller = { owner: ["batch/v1", "Job"], labels: JOB_LABELS };
const TEXT = { prefix: "" };
const DOUBTFUL = { isDoubtful: true };

const CONTROLLERS: Readonly<Record<string, Controller>> = {
  "/ReplicationController": { owner: ["v1", "ReplicationController"], labels: [] },
  "apps/DaemonSet": {
    owner: ["apps/v1", "DaemonSet"],
    labels: [REVISION, "pod-template-generation"],
    complete: (spec) => ({
      ...edit(spec, "affinity", (affinity) => ({
        ...affinity,
        nodeAffinity: assigned("a pod's nodeAffinity"),
      })),
      tolerations: assigned("a pod's tolerations"),
    }),
  },
  "apps/Deployment": { owner: REPLICA_SET, labels: ["pod-template-hash"] },
  "apps/ReplicaSet": { owner: REPLICA_SET, labels: [] },
  "apps/StatefulSet": {
    owner: ["apps/v1", "StatefulSet"],
    labels: [REVISION, "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"],
    complete: withIdentity,
  },
  "argoproj.io/Rollout": { owner: REPLICA_SET, labels: ["rollouts-pod-template-hash"] },
  "batch/CronJob": JOB,
  "batch/Job": JOB,
};

export const POD = { apiVersion: "v1", kind: "Pod" } as const;

/** The kinds that `podMadeBy` takes. */
export const POD_MAKERS = Object.keys(CONTROLLERS);

export function makesPods(manifest: Manifest): boolean {
  const hasController = own(CONTROLLERS, groupKind(manifest)) !== undefined;
  return hasController && podTemplateOf(manifest) !== undefined && at(manifest, "spec", "replicas") !== 0;
}

/** `seen` is the workload as `asSeen` gives it. */
export function podMadeBy(workload: Manifest, seen: JsonObject): JsonObject {
  const { owner = REPLICA_SET, labels = [], complete } = own(CONTROLLERS, groupKind(workload)) ?? {};
  const { metadata = {}, spec = {} } = podTemplateOf({ ...workload, spec: seen.spec ?? null }) ?? {};
  const { name, generateName, namespace = "" } = workload.metadata;
  const prefix = name === undefined ? `${generateName}` : `${name}-`;
  const isDirect = owner[1] === workload.kind && name !== undefined;
  const added = Object.fromEntries(labels.map((key) => [key, assigned(`the label ${key}`, TEXT)]));
  const reference = {
    apiVersion: owner[0],
    kind: owner[1],
    name: isDirect ? name : assigned("the name of a pod's owner", { prefix }),
    uid: assigned("the uid of a pod's owner", TEXT),
    controller: true,
    blockOwnerDeletion: true,
  };
  const pod = {
    ...POD,
    metadata: {
      ...inherit(only(metadata, ["labels", "annotations", "finalizers"]), "labels", added),
      ...(owner[1] === "Job" && { finalizers: assigned("a pod's finalizers") }),
      name: assigned("a pod's name", { prefix }),
      generateName: assigned("a pod's generateName", { prefix }),
      namespace,
      ownerReferences: [reference],
    },
    spec: complete?.(spec, seen) ?? spec,
  };
  const job = at(seen, "spec", "jobTemplate") ?? seen;
  return at(job, "spec", "completionMode") === "Indexed" ? withIndex(pod) : pod;
}

/** An indexed Job's pod gets its index as a label, an annotation, a variable and a part of its host name. */
function withIndex(pod: JsonObject): JsonObject {
  const key = "batch.kubernetes.io/job-completion-index";
  const index = { [key]: assigned("a pod's index", TEXT) };
  const fieldRef = { apiVersion: "v1", fieldPath: `metadata.labels['${key}']` };
  const withVariable = (container: JsonObject) => ({
    ...container,
    env: [...listAt(container, "env"), { name: "JOB_COMPLETION_INDEX", valueFrom: { fieldRef } }],
  });
  return edit(
    edit(pod, "metadata", (metadata) => inherit(inherit(metadata, "labels", index), "annotations", index)),
    "spec",
    (spec) => ({ ...editContainers(spec, withVariable), hostname: assigned("a pod's hostname", TEXT) }),
  );
}

/** A StatefulSet's pod has a host name, and a volume for each claim template. */
function withIdentity(spec: JsonObject, workload: JsonObject): JsonObject {
  const names = listAt(workload, "spec", "volumeClaimTemplates").map(
    (claim) => at(claim, "metadata", "name") ?? null,
  );
  const volumes = [
    ...names.map((name) => ({
      name,
      persistentVolumeClaim: { claimName: assigned("a claim's name", TEXT) },
    })),
    ...listAt(spec, "volumes").filter((volume) => !names.includes(at(volume, "name") ?? null)),
  ];
  const subdomain = at(workload, "spec", "serviceName") ?? null;
  return { ...spec, volumes, subdomain, hostname: assigned("a pod's hostname", TEXT) };
}

/** The kinds of `neighbours`. */
export const POD_NEIGHBOURS = ["/LimitRange", "/ServiceAccount"];

/** `neighbours` are what Git holds in the pod's namespace. */
export function asAdmitted(pod: JsonObject, neighbours: readonly ClusterObject[]): JsonObject {
  const ofKind = (wanted: string) =>
    neighbours
      .filter(({ manifest }) => manifest.kind === wanted)
      .map(({ manifest, kind }) => asStored(manifest, kind));
  const limits = ofKind("LimitRange").flatMap((range) => listAt(range, "spec", "limits"));
  const limited = edit(pod, "spec", (spec) => limits.reduce(withLimits, spec));
  const note = assigned("the note of the LimitRanger", TEXT);
  const noted = equal(limited, pod)
    ? pod
    : withField(limited, ["metadata", "annotations", "kubernetes.io/limit-ranger"], note);
  return edit(noted, "spec", (spec) =>
    withClasses(withTolerations(withAccount(spec, ofKind("ServiceAccount")))),
  );
}

function editContainers(spec: JsonObject, change: (container: JsonObject) => JsonObject): JsonObject {
  return editEach(editEach(spec, "containers", change), "initContainers", change);
}

function withLimits(spec: JsonObject, limit: Json): JsonObject {
  if (at(limit, "type") !== "Container") return spec;
  return editContainers(spec, (container) =>
    edit(container, "resources", (resources) =>
      inherit(inherit(resources, "limits", at(limit, "default")), "requests", at(limit, "defaultRequest")),
    ),
  );
}

const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

function withAccount(given: JsonObject, accounts: readonly JsonObject[]): JsonObject {
  const name = given.serviceAccountName ?? "default";
  const account = accounts.find((each) => textAt(each, "metadata", "name") === name);
  const isMissing = !account && name !== "default";
  const missing = gap("a ServiceAccount that Git does not hold", DOUBTFUL);
  const spec = fill(given, {
    serviceAccountName: name,
    serviceAccount: name,
    imagePullSecrets: isMissing ? missing : account?.imagePullSecrets,
  });
  const mounts = spec.automountServiceAccountToken ?? account?.automountServiceAccountToken;
  if (mounts === false) return spec;

  const token = assigned("the name of the token's volume", { prefix: "kube-api-access-" });
  const append = (holder: JsonObject, field: string, item: Json) => {
    const list = holder[field] ?? [];
    if (mounts === undefined && isMissing) return { ...holder, [field]: missing };
    return isList(list) ? { ...holder, [field]: [...list, item] } : holder;
  };
  const sources = assigned("the sources of the token's volume");
  const mounted = editContainers(spec, (container) =>
    listAt(container, "volumeMounts").some((mount) => at(mount, "mountPath") === TOKEN_PATH)
      ? container
      : append(container, "volumeMounts", { name: token, readOnly: true, mountPath: TOKEN_PATH }),
  );
  return append(mounted, "volumes", { name: token, projected: { defaultMode: 0o644, sources } });
}

const TOLERATED = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

function withTolerations(spec: JsonObject): JsonObject {
  if (isUnknown(spec.tolerations)) return spec;
  const given = listAt(spec, "tolerations");
  const covers = (key: string) => (toleration: Json) =>
    (at(toleration, "key") ?? key) === key && (at(toleration, "effect") ?? "NoExecute") === "NoExecute";
  const added = TOLERATED.filter((key) => !given.some(covers(key))).map((key) => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
  return { ...spec, tolerations: [...given, ...added] };
}

function withClasses(spec: JsonObject): JsonObject {
  const prioritised = fill(spec, {
    priority: assigned("a pod's priority"),
    preemptionPolicy: assigned("a pod's preemptionPolicy", TEXT),
  });
  if (!spec.runtimeClassName) return prioritised;
  const ofClass = gap("what a pod's RuntimeClass adds", DOUBTFUL);
  return { ...prioritised, overhead: ofClass, nodeSelector: ofClass, tolerations: ofClass };
}
