// The requests that a sync sends to the API server, and those that controllers send because of it.

import { Unknown, type Value } from "../../../../apply/cel/runtime/values.ts";
import { hookPhases } from "../../../../argo/application/hooks.ts";
import { once } from "../../../../base/concurrency.ts";
import { at, type JsonObject, objectAt } from "../../../../base/json.ts";
import { createCatalog, groupKind } from "../../../../kube/catalog.ts";
import type { Manifest } from "../../../../kube/manifest.ts";
import { podTemplateOf } from "../../../../kube/workloads.ts";
import { isPruned } from "../../../model/resource.ts";
import { startsPods } from "../../admission/new-pods.ts";
import type { ClusterChange, ClusterObject, ObjectChange } from "../../cluster/cluster-change.ts";
import { refersTo } from "../../cluster/pods.ts";
import { writes } from "../../cluster/select.ts";
import { assigned, gap, toValue, withField } from "./gaps.ts";
import { asAdmitted, makesPods, POD, POD_NEIGHBOURS, podMadeBy } from "./pods.ts";
import { type Age, asSeen } from "./seen.ts";

export type Operation = "CREATE" | "UPDATE" | "DELETE";

/** A cluster as the base or the head of the change has it. */
export type Side = { readonly cluster: ClusterChange; readonly time: "before" | "after" };

export type Request = Pick<ClusterObject, "kind"> & {
  readonly operation: Operation;
  readonly type: { readonly apiVersion: string; readonly kind: string };
  /** Absent if the server generates it. */
  readonly name?: string;
  /** Empty for a cluster-scoped object, but a Namespace's is its own name. Empty too if a plain manifest names none. */
  readonly namespace: string;
  /** Set if the request is for a workload's pod. */
  readonly isForPods?: true;
  /** Built only once a policy's rules match. */
  objects(): Promise<{ readonly object: Value; readonly oldObject: Value }>;
};

export const builtinKindOf = createCatalog([]);

const AUTOSCALERS = ["autoscaling/HorizontalPodAutoscaler", "keda.sh/ScaledObject"];

/** What syncing the change asks for. A request for pods comes last. */
export function requestsOf(change: ObjectChange, side: Side): Request[] {
  const { resource, old, next } = change;
  if (!next) return old && isPruned(resource) ? [request("DELETE", old, side)] : [];
  const phases = hookPhases(next.manifest);
  if (resource.action === "same" || phases?.includes("Skip")) return [];
  const pods = makesPods(next.manifest) ? [podRequest(next, side)] : [];
  const creation = [request("CREATE", next, side), ...pods];
  if (phases || resource.action === "create") return creation;
  if (resource.action === "replace" && resource.replacement?.sync === "recreates")
    return [request("DELETE", old ?? next, side), ...creation];
  const bearsOnPods = startsPods(change) || writes(change, podTemplateOf(next.manifest)?.path ?? []);
  return [request("UPDATE", next, side, old), ...(bearsOnPods ? pods : [])];
}

/** What is asked for when an object that does not change is next written, and when its pods are next replaced. */
export function laterRequestsOf(object: ClusterObject, side: Side): Request[] {
  const phases = hookPhases(object.manifest);
  if (phases?.includes("Skip")) return [];
  const write = phases ? request("CREATE", object, side) : request("UPDATE", object, side, object);
  // A Job that is no hook has run already.
  const hasPods = makesPods(object.manifest) && (phases || object.manifest.kind !== "Job");
  return hasPods ? [write, podRequest(object, side)] : [write];
}

/** The same request as it was for the object's earlier manifest. */
export function earlierRequest(
  { operation, isForPods }: Request,
  old: ClusterObject,
  side: Side,
): Request | undefined {
  if (isForPods) return makesPods(old.manifest) ? podRequest(old, side) : undefined;
  if (operation === "DELETE") return undefined;
  return request(operation, old, side, operation === "UPDATE" ? old : undefined);
}

function request(operation: Operation, subject: ClusterObject, side: Side, old?: ClusterObject): Request {
  const { manifest, kind } = subject;
  const { name, namespace = "" } = manifest.metadata;
  return {
    operation,
    kind,
    type: manifest,
    name,
    namespace: groupKind(manifest) === "/Namespace" ? (name ?? "") : kind.namespaced ? namespace : "",
    objects: once(async () => {
      const value = await seenValue(subject, operation === "CREATE" ? "new" : "stored", side);
      if (operation === "DELETE") return { object: null, oldObject: value };
      if (operation === "CREATE") return { object: value, oldObject: null };
      // A plan that reads the cluster finds objects that Git did not hold.
      if (!old) return { object: value, oldObject: new Unknown("the old object, which Git does not hold") };
      const isMoved = old.manifest.apiVersion !== manifest.apiVersion;
      const converted = new Unknown(`the old object as ${manifest.apiVersion} has it`);
      return { object: value, oldObject: isMoved ? converted : await seenValue(old, "stored", side) };
    }),
  };
}

export function podRequest(workload: ClusterObject, side: Side): Request {
  const kind = builtinKindOf(POD);
  return {
    operation: "CREATE",
    kind,
    type: POD,
    namespace: workload.manifest.metadata.namespace ?? "",
    isForPods: true,
    objects: once(async () => {
      const pod = podMadeBy(workload.manifest, asSeen(workload, "new"));
      const manifest = { ...pod, ...POD, metadata: objectAt(pod, "metadata") };
      return { object: await seenValue({ manifest, kind }, "new", side), oldObject: null };
    }),
  };
}

export async function seenValue(object: ClusterObject, age: Age, side: Side): Promise<Value> {
  const seen = await inCluster(
    asSeen(object, age, side.cluster.marksOn?.(object)),
    object.manifest,
    age,
    side,
  );
  const defaults = new Unknown(`the defaults of ${object.manifest.kind}, whose CRD Git does not hold`);
  return toValue(seen, object.kind.origin === "none" ? defaults : undefined);
}

/** Adds what other objects decide. */
async function inCluster(
  seen: JsonObject,
  manifest: Manifest,
  age: Age,
  { cluster, time }: Side,
): Promise<JsonObject> {
  const { namespace } = manifest.metadata;
  const neighbours = async (kinds: readonly string[]) => (await cluster.read({ namespace, kinds }))[time];
  if (groupKind(manifest) === "/Pod") {
    const pod = asAdmitted(seen, await neighbours(POD_NEIGHBOURS));
    return age === "stored"
      ? withField(pod, ["spec", "nodeName"], assigned("spec.nodeName", { isDoubtful: true }))
      : pod;
  }
  const isDefaulted =
    at(seen, "spec", "replicas") !== undefined && at(manifest, "spec", "replicas") === undefined;
  if (age === "new" || !isDefaulted) return seen;
  const isScaled = (await neighbours(AUTOSCALERS)).some((scaler) =>
    refersTo(scaler.manifest, "scaleTargetRef", manifest),
  );
  const replicas = gap("spec.replicas, which an autoscaler sets", { id: "replicas" });
  return isScaled ? withField(seen, ["spec", "replicas"], replicas) : seen;
}
