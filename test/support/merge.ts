import { apply } from "../../lib/apply/merge/apply.ts";
import { update } from "../../lib/apply/merge/write.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";

export function widgetCrd(group, properties, version = {}) {
  const schema = { openAPIV3Schema: { type: "object", properties } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema, ...version }],
    },
  };
}

function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** Runs one step on frozen inputs, so that any mutation throws. */
export function predict(step) {
  const { crd, live, config, op, ...options } = frozen(step);
  const kind = createCatalog(crd ? [crd] : [])(config);
  return (op === "update" ? update : apply)(config, { ...options, kind, live: live ?? undefined });
}

/** An outcome without what depends on the clock or the store, and in no particular order of owners. */
export function comparable(outcome) {
  if (outcome.conflicts) return { conflicts: outcome.conflicts.map((c) => `${c.manager} ${c.path}`).sort() };
  if (!outcome.object) return { invalid: true };
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, ...metadata } =
    outcome.object.metadata;
  const owners = managedFields?.map(({ time, ...entry }) => [
    [entry.manager, entry.operation, entry.apiVersion, entry.subresource].join(),
    entry,
  ]);
  return { object: { ...outcome.object, metadata }, owners: owners && Object.fromEntries(owners) };
}
