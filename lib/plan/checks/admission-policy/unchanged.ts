// The objects that a change leaves alone, but that a policy may now refuse.

import { at, equal, listAt } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { mayBeCustom, objectKey } from "../../../kube/identity.ts";
import { BUILTIN_KINDS } from "../../../kube/schema/builtin-schemas.generated.ts";
import { isLeftBehind } from "../admission/in-force.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Scope } from "../cluster/cluster-change.ts";
import { POD_MAKERS } from "./requests/pods.ts";
import { readsNamespace } from "./server/admit.ts";
import { picks } from "./server/lookups.ts";
import { isEmptySelector, namesResource } from "./server/matching.ts";
import { BINDING, POLICY, type Policy, paramTypeOf } from "./server/policies.ts";

/** A change that may make a policy stricter, and the unchanged objects that it bears on. */
export type Tightening = { readonly cause: ObjectChange; readonly objects: readonly ClusterObject[] };

/** The changes to the policy itself, to its bindings and to its parameters, in that order. */
export function changesTo(policy: Policy, changes: readonly ObjectChange[]): ObjectChange[] {
  const type = paramTypeOf(policy);
  const ofKind = (kind: string) =>
    changes.filter(({ resource }) => resource.action !== "same" && groupKind(resource) === kind);
  const isBinding = ({ resource }: ObjectChange) =>
    policy.bindings.some(({ source }) => source.manifest.metadata.name === resource.name);
  const isParameter = (object?: ClusterObject) =>
    object && policy.bindings.some(({ spec }) => picks(spec.paramRef, object.manifest));
  return [
    ...ofKind(POLICY).filter(({ resource }) => resource.name === policy.name),
    ...ofKind(BINDING).filter(isBinding),
    ...(type ? ofKind(groupKind(type)).filter(({ old, next }) => isParameter(old) || isParameter(next)) : []),
  ];
}

/** The changes to Namespaces that may change the policy's verdicts in them. */
export function relabellingsUnder(policy: Policy, changes: readonly ObjectChange[]): ObjectChange[] {
  return dependsOnNamespace(policy) ? changes.filter(relabelsNamespace) : [];
}

export async function tighteningsOf(policy: Policy, cluster: ClusterChange): Promise<Tightening[]> {
  if (!policy.source) return [];
  const own = changesTo(policy, cluster.changes).find((change) => !isLeftBehind(change));
  const causes = own ? [own] : relabellingsUnder(policy, cluster.changes);
  if (causes.length === 0) return [];
  const changed = new Set(
    cluster.changes
      .filter(({ resource }) => resource.action !== "same")
      .map(({ resource }) => objectKey(resource)),
  );
  const kinds = kindsUnder(policy);
  const tightenings: Tightening[] = [];
  for (const cause of causes) {
    const { after } = await cluster.read({ kinds, namespace: own ? undefined : cause.resource.name });
    // The Namespace of `CreateNamespace=true` has no file, and is never updated.
    const written = after.filter(({ file, manifest }) => file !== undefined || manifest.kind !== "Namespace");
    const distinct = new Map(written.map((object) => [objectKey(object.manifest), object]));
    tightenings.push({
      cause,
      objects: [...distinct].flatMap(([key, object]) => (changed.has(key) ? [] : object)),
    });
  }
  return tightenings;
}

function dependsOnNamespace(policy: Policy): boolean {
  const criteria = [policy.spec.matchConstraints, ...policy.bindings.map(({ spec }) => spec.matchResources)];
  return readsNamespace(policy) || criteria.some((each) => !isEmptySelector(at(each, "namespaceSelector")));
}

function relabelsNamespace({ resource, old, next }: ObjectChange): boolean {
  return (
    groupKind(resource) === "/Namespace" && !!next && !equal(old?.manifest.metadata, next.manifest.metadata)
  );
}

/** Undefined, which means all, if the rules reach custom kinds: their plurals do not tell their names. */
function kindsUnder({ spec }: Policy): Scope["kinds"] {
  const rules = listAt(spec, "matchConstraints", "resourceRules");
  const groups = rules.flatMap((rule) => listAt(rule, "apiGroups"));
  if (groups.some((group) => group === "*" || (typeof group === "string" && mayBeCustom(group))))
    return undefined;
  const kinds = Object.entries(BUILTIN_KINDS)
    .filter(([name, { plural }]) =>
      rules.some((rule) => namesResource(rule, name.split("/")[0] ?? "", plural)),
    )
    .map(([name]) => name);
  return kinds.includes("/Pod") ? [...new Set([...kinds, ...POD_MAKERS])] : kinds;
}
