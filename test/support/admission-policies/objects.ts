const ADMISSION = "admissionregistration.k8s.io/v1";

export const rule = (resources, fields = {}) => ({
  apiGroups: ["*"],
  apiVersions: ["*"],
  operations: ["CREATE", "UPDATE"],
  resources: [resources].flat(),
  ...fields,
});

/** `validations` are expressions or whole validations. `on` is a resource, or the whole `matchConstraints`. */
export const policy = (on, validations, spec = {}, name = "limits") => ({
  apiVersion: ADMISSION,
  kind: "ValidatingAdmissionPolicy",
  metadata: { name },
  spec: {
    matchConstraints: typeof on === "string" ? { resourceRules: [rule(on)] } : on,
    validations: [validations].flat().map((each) => (typeof each === "string" ? { expression: each } : each)),
    ...spec,
  },
});

export const binding = (spec = {}, name = "limits") => ({
  apiVersion: ADMISSION,
  kind: "ValidatingAdmissionPolicyBinding",
  metadata: { name },
  spec: { policyName: name, validationActions: ["Deny"], ...spec },
});

export const object = (apiVersion, kind, fields = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "web", namespace: "shop", ...metadata },
  ...fields,
});

export const namespace = (name, labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

const version = (name, spec) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
});

export function definition(kind, scope, spec) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.test` },
    spec: {
      group: "example.test",
      scope,
      names: { kind, plural },
      versions: [version("v1", spec), version("v2", spec)],
    },
  };
}

export const WIDGET_CRD = definition("Widget", "Namespaced", {
  type: "object",
  "x-kubernetes-preserve-unknown-fields": true,
  properties: { mode: { type: "string", default: "safe" }, ratio: { type: "number" } },
});

export const widget = (spec, metadata = {}) => object("example.test/v1", "Widget", { spec }, metadata);
