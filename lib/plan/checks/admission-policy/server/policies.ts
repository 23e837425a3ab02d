import { groupBy, type JsonObject, listAt, objectAt, textAt } from "../../../../base/json.ts";
import { groupKind } from "../../../../kube/catalog.ts";
import type { ClusterObject } from "../../cluster/cluster-change.ts";

export const ADMISSION = "admissionregistration.k8s.io";
export const POLICY = `${ADMISSION}/ValidatingAdmissionPolicy`;
export const BINDING = `${ADMISSION}/ValidatingAdmissionPolicyBinding`;

/** From the mildest to the strictest. */
export const ACTIONS = ["Audit", "Warn", "Deny"] as const;
export type Action = (typeof ACTIONS)[number];

/** `action` is the strictest of its `validationActions`. */
export type Binding = { readonly source: ClusterObject; readonly spec: JsonObject; readonly action: Action };

/** A policy that has bindings. If Git holds only the bindings, `source` is absent and `spec` is empty. */
export type Policy = {
  readonly name: string;
  readonly source?: ClusterObject;
  readonly spec: JsonObject;
  readonly bindings: readonly Binding[];
};

export function policiesAmong(objects: readonly ClusterObject[]): Policy[] {
  const byName = (kind: string) =>
    new Map(
      objects
        .filter(({ manifest }) => groupKind(manifest) === kind)
        .map((each) => [each.manifest.metadata.name, each]),
    );
  const sources = byName(POLICY);
  const bindings = [...byName(BINDING).values()].flatMap((source) => {
    const spec = objectAt(source.manifest, "spec");
    const action = ACTIONS.findLast((each) => listAt(spec, "validationActions").includes(each));
    return action && textAt(spec, "policyName") ? { source, spec, action } : [];
  });
  return [...groupBy(bindings, ({ spec }) => textAt(spec, "policyName") ?? "")].map(([name, own]) => {
    const source = sources.get(name);
    return { name, source, spec: objectAt(source?.manifest, "spec"), bindings: own };
  });
}

/** Whether an error in the policy counts as a violation. */
export function failsClosed({ spec }: Policy): boolean {
  return spec.failurePolicy !== "Ignore";
}

export function paramTypeOf({ spec }: Policy): { apiVersion: string; kind: string } | undefined {
  const apiVersion = textAt(spec, "paramKind", "apiVersion");
  const kind = textAt(spec, "paramKind", "kind");
  return apiVersion && kind ? { apiVersion, kind } : undefined;
}
