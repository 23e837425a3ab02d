// What the API server looks up for a request: its Namespace, a binding's parameters, and the versions of its kind.

import { Unknown, type Value } from "../../../../apply/cel/runtime/values.ts";
import { remember } from "../../../../base/concurrency.ts";
import { at, type Json, objectAt, own, textAt, without } from "../../../../base/json.ts";
import { crdsAmong, groupKind, versionsOf } from "../../../../kube/catalog.ts";
import { describeObject, type Manifest } from "../../../../kube/manifest.ts";
import { BUILTIN_KINDS } from "../../../../kube/schema/builtin-schemas.generated.ts";
import { edit, inherit } from "../../../../kube/schema/fill.ts";
import { matchesLabels } from "../../../../kube/selector.ts";
import type { ClusterObject } from "../../cluster/cluster-change.ts";
import { gap, OTHER_KEYS, toValue, UNNAMED_NAMESPACE } from "../requests/gaps.ts";
import { builtinKindOf, type Request, type Side, seenValue } from "../requests/requests.ts";
import { asSeen } from "../requests/seen.ts";
import { type Binding, type Policy, paramTypeOf } from "./policies.ts";

const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };

/** Of a Namespace that Git does not hold, only the name is known, and the label that repeats it. */
export async function namespaceOf(
  { namespace: name, operation }: Request,
  { cluster, time }: Side,
): Promise<Value> {
  if (name === "") return toValue(UNNAMED_NAMESPACE);
  const contents = await cluster.read({ namespace: name, kinds: [groupKind(NAMESPACE)] });
  const held = contents[time].length === 0 && operation === "DELETE" ? contents.before : contents[time];
  // A manifest in Git wins over the Namespace of `CreateNamespace=true`, and one with labels over a bare one.
  const source =
    held.find(({ file }) => file) ?? held.find(({ manifest }) => manifest.metadata.labels) ?? held[0];
  const bare = { manifest: { ...NAMESPACE, metadata: { name } }, kind: builtinKindOf(NAMESPACE) };
  const seen = without(asSeen(source ?? bare, "stored", source && cluster.marksOn?.(source)), [
    "apiVersion",
    "kind",
  ]);
  if (source) return toValue(seen);
  const reason = `Namespace ${name}, which Git does not hold`;
  return toValue(
    edit(seen, "metadata", (metadata) => ({
      ...inherit(metadata, "labels", { [OTHER_KEYS]: gap(reason) }),
      annotations: gap(reason, { isDoubtful: true }),
    })),
  );
}

export async function definitionOf(
  { type }: Request,
  { cluster, time }: Side,
): Promise<Manifest | undefined> {
  const contents = await cluster.read({ kinds: ["apiextensions.k8s.io/CustomResourceDefinition"] });
  return crdsAmong(contents[time].map(({ manifest }) => manifest)).get(groupKind(type));
}

export async function servedVersions(request: Request, side: Side): Promise<string[] | Unknown> {
  const builtin = own(BUILTIN_KINDS, groupKind(request.type));
  if (builtin) return Object.keys(builtin.types);
  const crd = await definitionOf(request, side);
  if (!crd) return new Unknown(`the versions of ${request.type.kind}, whose CRD Git does not hold`);
  return versionsOf(crd).flatMap((version) => (at(version, "served") ? (textAt(version, "name") ?? []) : []));
}

/** The values of `params`, for each of which the policy is evaluated; or why the binding cannot work. */
export type Parameters = { readonly values: readonly Value[] } | { readonly fault: string };

const NOT_FOUND = "no params found for policy binding with `Deny` parameterNotFoundAction";
const values = new WeakMap<Side, Map<ClusterObject, Promise<Value>>>();

/** Whether a binding's `paramRef` picks the object, in whichever namespace it looks. */
export function picks(reference: Json | undefined, { metadata }: Manifest): boolean {
  const name = textAt(reference, "name");
  const selector = at(reference, "selector");
  if ((textAt(reference, "namespace") || metadata.namespace) !== metadata.namespace) return false;
  return name ? name === metadata.name : !!selector && matchesLabels(selector, metadata);
}

/** Parameters that Git does not hold may still be in the cluster, unless the change itself takes them away. */
export async function parametersOf(
  policy: Policy,
  binding: Binding,
  request: Request,
  side: Side,
): Promise<Parameters> {
  const type = paramTypeOf(policy);
  const reference = binding.spec.paramRef;
  if (!type || !reference) return { values: [null] };
  const { cluster, time } = side;
  const given = textAt(reference, "namespace") || undefined;
  const home = given ?? request.namespace;
  const assumed = builtinKindOf(type);
  const isLocal = assumed.origin === "built-in" && assumed.namespaced;
  const contents = await cluster.read({
    kinds: [groupKind(type)],
    namespace: (isLocal && home) || undefined,
  });

  const { namespaced, isGuessed } = contents[time][0]?.kind ?? assumed;
  if (!isGuessed && namespaced && !home && !request.kind.namespaced)
    return {
      fault: "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
    };
  if (!isGuessed && !namespaced && given)
    return { fault: "paramRef.namespace must not be provided for a cluster-scoped `paramKind`" };

  const isPicked = ({ manifest }: ClusterObject) =>
    picks(reference, manifest) && (!namespaced || (manifest.metadata.namespace ?? "") === home);
  const found = contents[time].filter(isPicked);
  const cache = remember(values, side, () => new Map());
  const valueFor = (object: ClusterObject) =>
    remember(cache, object, () => seenValue(object, "stored", side));
  if (found.length > 0) return { values: await Promise.all(found.map(valueFor)) };

  if (contents.before.some(isPicked)) return deniesWithout(binding) ? { fault: NOT_FOUND } : { values: [] };
  const name = textAt(reference, "name");
  const wanted = name
    ? describeObject({ ...type, name, namespace: namespaced ? home : "" })
    : `a ${type.kind}`;
  return { values: [new Unknown(`${wanted} for its parameters, which Git does not hold`)] };
}

export function deniesWithout({ spec }: Binding): boolean {
  return objectAt(spec, "paramRef").parameterNotFoundAction === "Deny";
}
