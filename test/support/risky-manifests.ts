import { configMap } from "./fixtures.ts";

export const object = (apiVersion, kind, name, body = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "shop", ...metadata },
  ...body,
});

export function clusterObject(apiVersion, kind, name, body = {}, metadata = {}) {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...body };
}

/** Keeps an application from being emptied, which automated pruning refuses. */
export const FILLER = configMap("filler", {}, { namespace: "other" });

export const syncOptions = (options) => ({ annotations: { "argocd.argoproj.io/sync-options": options } });

/** Without `replicas`, the manifest leaves the field out. Its pods have the label `app: NAME`. */
export function workload(
  name,
  replicas?,
  { kind = "Deployment", labels = {}, spec = {}, metadata = {} } = {},
) {
  const template = {
    metadata: { labels: { app: name, ...labels } },
    spec: { containers: [{ name: "main", image: "web:1" }] },
  };
  const apiVersion = kind === "Rollout" ? "argoproj.io/v1alpha1" : "apps/v1";
  const counted = replicas === undefined ? {} : { replicas };
  const body = { spec: { ...counted, selector: { matchLabels: { app: name } }, template, ...spec } };
  return object(apiVersion, kind, name, body, metadata);
}

export const budget = (rule, { name = "web", selector = { matchLabels: { app: "web" } } } = {}) =>
  object("policy/v1", "PodDisruptionBudget", name, { spec: { selector, ...rule } });

/** A CRD of `Widget`. Each version is laid over one that is served and takes any field. */
export function widgets(...versions) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return clusterObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.test", {
    spec: {
      group: "example.test",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: versions.map((version, index) => ({
        served: true,
        storage: index === 0,
        schema,
        ...version,
      })),
    },
  });
}

export const widget = (name, spec = {}, version = "v1") =>
  object(`example.test/${version}`, "Widget", name, { spec });

const RBAC = "rbac.authorization.k8s.io";

/** Each list is a text with its items apart by commas. */
export const rule = (apiGroups, resources, verbs, resourceNames?) => ({
  apiGroups: apiGroups.split(","),
  resources: resources.split(","),
  verbs: verbs.split(","),
  ...(resourceNames && { resourceNames: resourceNames.split(",") }),
});

export const role = (name, ...rules) => object(`${RBAC}/v1`, "Role", name, { rules });
export const clusterRole = (name, ...rules) => clusterObject(`${RBAC}/v1`, "ClusterRole", name, { rules });

/** `target` is as `ClusterRole/view`. A subject that is a text is a ServiceAccount in `shop`. */
export function binding(name, target, subjects, namespace = "shop") {
  const [kind, roleName] = target.split("/");
  const body = {
    roleRef: { apiGroup: RBAC, kind, name: roleName },
    subjects: subjects.map((each) =>
      typeof each === "string" ? { kind: "ServiceAccount", namespace: "shop", name: each } : each,
    ),
  };
  return namespace
    ? object(`${RBAC}/v1`, "RoleBinding", name, body, { namespace })
    : clusterObject(`${RBAC}/v1`, "ClusterRoleBinding", name, body);
}

export const clusterBinding = (name, roleName, subjects) =>
  binding(name, `ClusterRole/${roleName}`, subjects, "");
