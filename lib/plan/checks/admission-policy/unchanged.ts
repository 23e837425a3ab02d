// The objects that a change leaves alone, but that a policy may now refuse.

import { at, equal, listAt, textAt } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { mayBeCustom, objectKey } from "../../../kube/identity.ts";
import { BUILTIN_KINDS } from "../../../kube/schema/builtin-schemas.generated.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Scope } from "../cluster/cluster-change.ts";
import { POD_MAKERS } from "./requests/pods.ts";
import { readsNamespace } from "./server/admit.ts";
import { picks } from "./server/lookups.ts";
import { isEmptySelector, namesResource } from "./server/matching.ts";
import { BINDING, POLICY, type Policy, paramTypeOf } from "./server/policies.ts";

/** A change that may make a policy stricter, and the unchanged objects that it bears on. */
export type Tightening = { readonly cause: ObjectChange; readonly objects: readonly ClusterObject[] };

/** The change to the policy itself, or else to one of its bindings, or else to its parameters. */
export function changeTo(policy: Policy, changes: readonly ObjectChange[]): ObjectChange | undefined {
  const type = paramTypeOf(policy);
  const ofKind = (kind: string) =>
    changes.filter(({ resource }) => resource.action !== "same" && groupKind(resource) === kind);
  const isParameter = (object?: ClusterObject) =>
    object && policy.bindings.some(({ spec }) => picks(spec.paramRef, object.manifest));
  return (
    ofKind(POLICY).find(({ resource }) => resource.name === policy.name) ??
    ofKind(BINDING).find(({ next }) => textAt(next?.manifest, "spec", "policyName") === policy.name) ??
    (type && ofKind(groupKind(type)).find(({ old, next }) => isParameter(old) || isParameter(next)))
  );
}

export async function tighteningsOf(policy: Policy, cluster: ClusterChange): Promise<Tightening[]> {
  if (!policy.source) return [];
  const own = changeTo(policy, cluster.changes);
  const causes = own ? [own] : dependsOnNamespace(policy) ? cluster.changes.filter(relabelsNamespace) : [];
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
