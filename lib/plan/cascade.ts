// What the plans of one cluster's applications do to each other's objects, through its Namespaces.

import { groupBy } from "../base/json.ts";
import type { ApplicationPlan } from "./model/plan.ts";
import { isDestructive, type Resource } from "./model/resource.ts";
import { assuming } from "./removal.ts";

const isNamespace = ({ apiVersion, kind }: Resource) => apiVersion === "v1" && kind === "Namespace";

/** Neither `Prune=false` nor a move saves an object whose Namespace is deleted. `all` are the cluster's resources. */
export function underDeletedNamespaces(resources: readonly Resource[], all = resources): readonly Resource[] {
  const deleted = new Map(
    all
      .filter((each) => isNamespace(each) && each.action === "delete" && isDestructive(each))
      .map(({ name, removal }) => [name, removal]),
  );
  if (deleted.size === 0) return resources;
  return resources.map((resource) =>
    resource.removal && resource.removal.fate !== "pruned" && deleted.has(resource.namespace)
      ? {
          ...resource,
          removal: {
            fate: "pruned",
            reason: `its Namespace ${resource.namespace} is deleted`,
            ...assuming(deleted.get(resource.namespace)),
          },
        }
      : resource,
  );
}

/** Also lists once a Namespace that several applications would create. One that Git defines comes first. */
export function acrossApplications(plans: readonly ApplicationPlan[]): ApplicationPlan[] {
  const namespaces = new Map(
    [...groupBy(plans, ({ cluster }) => cluster)].map(([cluster, together]) => [
      cluster,
      together.flatMap(({ resources }) => resources.filter(isNamespace)),
    ]),
  );
  return plans.map((plan) => {
    const all = namespaces.get(plan.cluster) ?? [];
    if (all.length === 0) return plan;
    const isRepeat = (resource: Resource) => {
      if (
        !isNamespace(resource) ||
        resource.action !== "create" ||
        resource.file ||
        resource.changes.length > 0
      )
        return false;
      const makers = all.filter(({ name, action }) => name === resource.name && action === "create");
      return resource !== (makers.find(({ file, changes }) => file || changes.length > 0) ?? makers[0]);
    };
    return {
      ...plan,
      resources: underDeletedNamespaces(
        plan.resources.filter((each) => !isRepeat(each)),
        all,
      ),
    };
  });
}
