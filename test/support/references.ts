// Small manifests in the namespace `shop`, for the tests of references and consequences.

export const object = (apiVersion, kind, name, fields = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "shop", ...metadata },
  ...fields,
});

export const clusterObject = (apiVersion, kind, name, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});

export const config = (data = { a: "1", b: "2" }, metadata = {}) =>
  object("v1", "ConfigMap", "settings", { data }, metadata);

export const login = (values = { a: "first-value", b: "second-value" }, metadata = {}) => {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]));
  return object("v1", "Secret", "login", { data }, metadata);
};

export const service = (spec = {}, metadata = {}) =>
  object(
    "v1",
    "Service",
    "web",
    { spec: { selector: { app: "web" }, ports: [{ name: "http", port: 80 }], ...spec } },
    metadata,
  );

export const template = ({ container = {}, pod = {}, labels = {}, annotations = {} } = {}) => ({
  metadata: { labels: { app: "web", ...labels }, annotations },
  spec: { containers: [{ name: "web", image: "web:1", ...container }], ...pod },
});

/** `parts` has those of `template`, and the workload's own `spec` and `metadata`. */
export function workload(parts = {}, kind = "Deployment") {
  const { spec = {}, metadata = {} } = parts;
  const apiVersion = kind === "Rollout" ? "argoproj.io/v1alpha1" : "apps/v1";
  const own = { selector: { matchLabels: { app: "web" } }, template: template(parts), ...spec };
  return object(apiVersion, kind, "web", { spec: own }, metadata);
}

export function job(parts = {}, kind = "Job") {
  const spec = { template: template({ ...parts, pod: { restartPolicy: "Never", ...parts.pod } }) };
  const own = kind === "Job" ? spec : { schedule: "0 0 * * *", jobTemplate: { spec } };
  return object("batch/v1", kind, "task", { spec: own }, parts.metadata);
}

export const variable = (valueFrom) => ({ container: { env: [{ name: "A", valueFrom }] } });

export const mounted = (source, mount = {}) => ({
  container: { volumeMounts: [{ name: "files", mountPath: "/files", ...mount }] },
  pod: { volumes: [{ name: "files", ...source }] },
});

export const externalSecret = (spec = {}) =>
  object("external-secrets.io/v1", "ExternalSecret", "login", {
    spec: { data: ["a", "b"].map((key) => ({ secretKey: key, remoteRef: { key } })), ...spec },
  });

export const sealedSecret = (encryptedData = { a: "AgA1", b: "AgA2" }) =>
  object("bitnami.com/v1alpha1", "SealedSecret", "login", { spec: { encryptedData } });
