// Short ways to write the manifests of scenarios. A field that is `undefined` is left out.

type Fields = Readonly<Record<string, unknown>>;

export type Manifest = Fields & { readonly kind: string; readonly metadata: Fields };

/** The suite has a network of its own, so the port is always free. */
export const GIT_PORT = 8418;

export const IN_CLUSTER = "https://kubernetes.default.svc";

export const repositoryOf = (scenario: string) => `http://127.0.0.1:${GIT_PORT}/${scenario}.git`;

export const object = (
  apiVersion: string,
  kind: string,
  name: string,
  body: Fields = {},
  metadata?: Fields,
) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...body,
});

/** Metadata with annotations under `argocd.argoproj.io/`. */
export const annotated = (annotations: Readonly<Record<string, string | undefined>>) => ({
  annotations: Object.fromEntries(
    Object.entries(annotations).map(([key, value]) => [`argocd.argoproj.io/${key}`, value]),
  ),
});

export const options = (...list: string[]) => annotated({ "sync-options": list.join(",") });

export const configMap = (name: string, data: Fields = { key: "value" }, metadata?: Fields) =>
  object("v1", "ConfigMap", name, { data }, metadata);

/** It runs with every sync, and so shows whether the plan expects one. */
export const witness = configMap("witness", undefined, annotated({ hook: "PreSync" }));

export const secret = (body: Fields, metadata?: Fields) => object("v1", "Secret", "login", body, metadata);

export const namespace = (name: string, metadata?: Fields) => object("v1", "Namespace", name, {}, metadata);

export const service = (spec: Fields = {}, metadata?: Fields) =>
  object(
    "v1",
    "Service",
    "web",
    { spec: { selector: { app: "web" }, ports: [{ port: 80 }], ...spec } },
    metadata,
  );

export const claimSpec = (storage = "1Gi") => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage } },
});

export const claim = (spec: Fields = {}, metadata?: Fields) =>
  object("v1", "PersistentVolumeClaim", "data", { spec: { ...claimSpec(), ...spec } }, metadata);

type Workload = { spec?: Fields; pod?: Fields; container?: Fields; metadata?: Fields; labels?: Fields };

const podTemplate = ({ pod, container, labels = { app: "web" } }: Workload) => ({
  metadata: { labels },
  spec: { containers: [{ name: "main", image: "web:1", ...container }], ...pod },
});

const controller =
  (kind: string) =>
  (parts: Workload = {}) => {
    const selector = { matchLabels: parts.labels ?? { app: "web" } };
    const spec = { selector, template: podTemplate(parts), ...parts.spec };
    return object("apps/v1", kind, "web", { spec }, parts.metadata);
  };

export const deployment = controller("Deployment");
export const statefulSet = controller("StatefulSet");
export const daemonSet = controller("DaemonSet");

const jobSpec = (parts: Workload) => ({
  template: podTemplate({ ...parts, pod: { restartPolicy: "Never", ...parts.pod } }),
});

export const job = (parts: Workload = {}) =>
  object("batch/v1", "Job", "task", { spec: { ...jobSpec(parts), ...parts.spec } }, parts.metadata);

export function cronJob(parts: Workload = {}) {
  const spec = { schedule: "0 3 * * *", jobTemplate: { spec: jobSpec(parts) }, ...parts.spec };
  return object("batch/v1", "CronJob", "nightly", { spec }, parts.metadata);
}

export const OPEN_SCHEMA = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** The CRD of a kind `Gadget`, in a group of the scenario's own. */
export function gadgetDefinition(scenario: string, spec: Fields = OPEN_SCHEMA, scope = "Namespaced") {
  const group = `${scenario}.example.test`;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `gadgets.${group}`, {
    spec: { group, scope, names: { kind: "Gadget", plural: "gadgets" }, versions },
  });
}

export const gadget = (scenario: string, spec: Fields, metadata?: Fields) =>
  object(`${scenario}.example.test/v1`, "Gadget", "one", { spec }, metadata);

export const argoObject = (kind: string, name: string, spec: Fields, metadata?: Fields) =>
  object("argoproj.io/v1alpha1", kind, name, { spec }, { namespace: "argocd", ...metadata });

export type ApplicationOptions = {
  /** The Application's name, if it is not the scenario's. */
  name?: string;
  path?: string;
  namespace?: string;
  source?: Fields;
  /** `false` leaves syncing to the user. */
  automated?: Fields | false;
  syncOptions?: readonly string[];
  syncPolicy?: Fields;
  spec?: Fields;
  metadata?: Fields;
};

export const CASCADES = { finalizers: ["resources-finalizer.argocd.argoproj.io"] };

export const sourceOf = (scenario: string, path?: string) => ({
  repoURL: repositoryOf(scenario),
  targetRevision: "HEAD",
  path,
});

/** It syncs by itself and prunes. It does not retry, so that a failure is final. */
export function applicationSpec(scenario: string, given: ApplicationOptions = {}) {
  const { path = "manifests", automated = { prune: true }, syncOptions } = given;
  return {
    project: "default",
    source: { ...sourceOf(scenario, path), ...given.source },
    destination: { server: IN_CLUSTER, namespace: given.namespace ?? scenario },
    syncPolicy: { automated: automated || undefined, retry: { limit: 0 }, syncOptions, ...given.syncPolicy },
    ...given.spec,
  };
}

export const application = (scenario: string, given: ApplicationOptions = {}) =>
  argoObject("Application", given.name ?? scenario, applicationSpec(scenario, given), given.metadata);

/** A project that allows everything that `spec` does not limit. */
export const project = (name: string, spec: Fields = {}) =>
  argoObject("AppProject", name, {
    sourceRepos: ["*"],
    destinations: [{ server: "*", namespace: "*" }],
    clusterResourceWhitelist: [{ group: "*", kind: "*" }],
    ...spec,
  });

export const argoSettings = (data: Fields) =>
  configMap("argocd-cm", data, { namespace: "argocd", labels: { "app.kubernetes.io/part-of": "argocd" } });
