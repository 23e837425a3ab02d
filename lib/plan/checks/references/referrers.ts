// Who refers to what. To follow one more field, add a row.

import { remember } from "../../../base/concurrency.ts";
import { at, groupBy, isObject, type Json, textAt } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { type Manifest, splitApiVersion } from "../../../kube/manifest.ts";
import { POD_OWNER_KINDS } from "../cluster/pods.ts";
import { KINDS_USED_BY_PODS, referencesOfPods } from "./pod-references.ts";
import {
  ACCOUNT,
  CONFIG_MAP,
  type Gravity,
  isOptional,
  namesAt,
  type Part,
  type Reference,
  SECRET,
  SERVICE,
  scalarsAt,
  toPart,
  valuesAt,
} from "./reference.ts";

type Row = {
  readonly from: readonly string[];
  /** The paths of the references, as `valuesAt` reads them. Each is a name, or a map that has one. */
  readonly at: readonly string[];
  /** The first kind, unless the reference's own `kind` names another. */
  readonly to: readonly string[];
  /** The reference may have a `namespace`. */
  readonly crossesNamespaces?: true;
  readonly part?: (reference: Json, user: Manifest) => Part | undefined;
  readonly mustOnlyFollow?: true;
  /** By default `error`. */
  readonly severity?: Gravity;
  /** Turns what is written into references of the usual form, with a `name`. */
  readonly expand?: (written: Json, user: Manifest) => readonly Json[];
};

const inGroup = (group: string, kinds: string) => kinds.split(" ").map((kind) => `${group}/${kind}`);

const INGRESS = ["networking.k8s.io/Ingress"];
const GATEWAY = ["gateway.networking.k8s.io/Gateway"];
const ROUTES = inGroup("gateway.networking.k8s.io", "HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute");
const WEBHOOKS = inGroup(
  "admissionregistration.k8s.io",
  "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
);
const TRAEFIK_ROUTES = ["traefik.io", "traefik.containo.us"].flatMap((group) =>
  inGroup(group, "IngressRoute IngressRouteTCP IngressRouteUDP"),
);
const OPENSHIFT_ROUTE = ["route.openshift.io/Route"];
const ROLLOUT = ["argoproj.io/Rollout"];
const SCALABLE = [
  ...inGroup("apps", "Deployment StatefulSet ReplicaSet DaemonSet"),
  ...ROLLOUT,
  "apps.openshift.io/DeploymentConfig",
  "/ReplicationController",
];
const ROLES = inGroup("rbac.authorization.k8s.io", "Role ClusterRole");
const BINDINGS = inGroup("rbac.authorization.k8s.io", "RoleBinding ClusterRoleBinding");
const ISSUERS = inGroup("cert-manager.io", "Issuer ClusterIssuer");
const STORES = inGroup("external-secrets.io", "SecretStore ClusterSecretStore");
const EXTERNAL_SECRET = ["external-secrets.io/ExternalSecret"];
const MONITORS = inGroup("monitoring.coreos.com", "ServiceMonitor PodMonitor");
const PROMETHEUS = inGroup("monitoring.coreos.com", "Prometheus PrometheusAgent Alertmanager");

const CLUSTER_SCOPED = new Set([
  "/PersistentVolume",
  "cert-manager.io/ClusterIssuer",
  "external-secrets.io/ClusterSecretStore",
  "gateway.networking.k8s.io/GatewayClass",
  "networking.k8s.io/IngressClass",
  "node.k8s.io/RuntimeClass",
  "rbac.authorization.k8s.io/ClusterRole",
  "scheduling.k8s.io/PriorityClass",
  "storage.k8s.io/StorageClass",
]);

const key = (reference: Json) => toPart("key", at(reference, "key"));
const port = (reference: Json) => toPart("port", at(reference, "port"));
const portOr443 = (reference: Json) => toPart("port", at(reference, "port") ?? 443);
const portInMap = (reference: Json) =>
  toPart("port", at(reference, "port", "number") ?? at(reference, "port", "name"));

/** With this port, the AWS load balancer controller takes the name for an action in an annotation. */
const unlessAction = (backend: Json) => (at(backend, "port", "name") === "use-annotation" ? [] : [backend]);

/** An OpenShift Route names a Service's port, or gives the number of the port behind it. */
function portOfRoute(_: Json, route: Manifest): Part | undefined {
  const [target = ""] = scalarsAt(route, "spec.port.targetPort");
  return toPart(/^\d+$/.test(target) ? "target port" : "port", target);
}

/** An Istio host is a Service if it is a short name, or `NAME.NAMESPACE.svc.cluster.local`. */
function serviceOfHost(destination: Json): Json[] {
  const host = textAt(destination, "host") ?? "";
  const [, name, namespace = null] = /^([^.]+)(?:\.([^.]+)\.svc\.cluster\.local)?$/.exec(host) ?? [];
  return name ? [{ name, namespace, port: at(destination, "port") ?? null }] : [];
}

const servicesOfWebhook = (isIgnorable: boolean) => (webhook: Json) =>
  (at(webhook, "failurePolicy") === "Ignore") === isIgnorable
    ? valuesAt(webhook, "clientConfig.service")
    : [];

const issuerInAnnotations = (annotations: Json): Json[] =>
  Object.entries({ Issuer: "cert-manager.io/issuer", ClusterIssuer: "cert-manager.io/cluster-issuer" }).map(
    ([kind, field]) => ({
      name: textAt(annotations, field) ?? null,
      kind: textAt(annotations, "cert-manager.io/issuer-kind") ?? kind,
    }),
  );

// biome-ignore format: one row to a line
const ROWS: readonly Row[] = [
  // Traffic.
  { from: INGRESS, at: ["spec.defaultBackend.service", "spec.rules.*.http.paths.*.backend.service"], to: [SERVICE], part: portInMap, expand: unlessAction },
  { from: INGRESS, at: ["spec.tls.*.secretName"], to: [SECRET] },
  { from: INGRESS, at: ["spec.ingressClassName"], to: ["networking.k8s.io/IngressClass"], severity: "warning" },
  { from: ROUTES, at: ["spec.rules.*.backendRefs.*"], to: [SERVICE], crossesNamespaces: true, part: port },
  { from: ROUTES, at: ["spec.rules.*.filters.*.requestMirror.backendRef"], to: [SERVICE], crossesNamespaces: true, part: port, severity: "warning" },
  { from: ROUTES, at: ["spec.parentRefs.*"], to: GATEWAY, crossesNamespaces: true, part: (parent) => toPart("listener", at(parent, "sectionName")) },
  { from: GATEWAY, at: ["spec.listeners.*.tls.certificateRefs.*"], to: [SECRET], crossesNamespaces: true },
  { from: GATEWAY, at: ["spec.gatewayClassName"], to: ["gateway.networking.k8s.io/GatewayClass"], severity: "warning" },
  { from: ["gateway.networking.k8s.io/BackendTLSPolicy"], at: ["spec.validation.caCertificateRefs.*"], to: [CONFIG_MAP, SECRET] },
  { from: OPENSHIFT_ROUTE, at: ["spec.to", "spec.alternateBackends.*"], to: [SERVICE], part: portOfRoute },
  { from: OPENSHIFT_ROUTE, at: ["spec.tls.externalCertificate"], to: [SECRET] },
  { from: TRAEFIK_ROUTES, at: ["spec.routes.*.services.*"], to: [SERVICE], crossesNamespaces: true, part: port },
  { from: TRAEFIK_ROUTES, at: ["spec.routes.*.middlewares.*"], to: ["traefik.io/Middleware"], crossesNamespaces: true },
  { from: TRAEFIK_ROUTES, at: ["spec.tls.secretName"], to: [SECRET] },
  { from: ["networking.istio.io/VirtualService"], at: ["spec.*.*.route.*.destination"], to: [SERVICE], crossesNamespaces: true, part: portInMap, expand: serviceOfHost },
  { from: ["networking.istio.io/Gateway"], at: ["spec.servers.*.tls.credentialName"], to: [SECRET] },
  { from: ["elbv2.k8s.aws/TargetGroupBinding"], at: ["spec.serviceRef"], to: [SERVICE], part: port },

  // What the API server calls.
  { from: WEBHOOKS, at: ["webhooks.*"], to: [SERVICE], crossesNamespaces: true, part: portOr443, expand: servicesOfWebhook(false) },
  { from: WEBHOOKS, at: ["webhooks.*"], to: [SERVICE], crossesNamespaces: true, part: portOr443, expand: servicesOfWebhook(true), severity: "warning" },
  { from: ["apiregistration.k8s.io/APIService"], at: ["spec.service"], to: [SERVICE], crossesNamespaces: true, part: portOr443 },
  { from: ["apiextensions.k8s.io/CustomResourceDefinition"], at: ["spec.conversion.webhook.clientConfig.service"], to: [SERVICE], crossesNamespaces: true, part: portOr443 },

  // Workloads.
  { from: ["apps/StatefulSet"], at: ["spec.serviceName"], to: [SERVICE], severity: "warning" },
  { from: ["autoscaling/HorizontalPodAutoscaler", "keda.sh/ScaledObject"], at: ["spec.scaleTargetRef"], to: SCALABLE, severity: "warning" },
  { from: ["autoscaling.k8s.io/VerticalPodAutoscaler"], at: ["spec.targetRef"], to: SCALABLE, severity: "warning" },
  { from: ["keda.sh/TriggerAuthentication"], at: ["spec.secretTargetRef.*"], to: [SECRET], part: key },
  { from: ROLLOUT, at: ["spec.workloadRef"], to: SCALABLE },
  { from: ROLLOUT, at: ["spec.strategy.*.activeService", "spec.strategy.*.previewService", "spec.strategy.*.stableService", "spec.strategy.*.canaryService"], to: [SERVICE] },

  // Accounts and roles.
  { from: BINDINGS, at: ["roleRef"], to: ROLES, severity: "warning" },
  { from: BINDINGS, at: ["subjects.*"], to: [ACCOUNT], crossesNamespaces: true, mustOnlyFollow: true, severity: "warning" },
  { from: [ACCOUNT], at: ["imagePullSecrets.*"], to: [SECRET], severity: "warning" },

  // Storage. A claim that is bound needs its class no more, but the next one does.
  { from: ["/PersistentVolumeClaim"], at: ["spec.volumeName"], to: ["/PersistentVolume"] },
  { from: ["/PersistentVolumeClaim", "apps/StatefulSet"], at: ["spec.storageClassName", "spec.volumeClaimTemplates.*.spec.storageClassName"], to: ["storage.k8s.io/StorageClass"], severity: "warning" },
  { from: ["/PersistentVolume"], at: ["spec.csi.nodeStageSecretRef", "spec.csi.nodePublishSecretRef"], to: [SECRET], crossesNamespaces: true },

  // Certificates and secrets. What was issued or fetched stays, and is not renewed.
  { from: ["cert-manager.io/Certificate"], at: ["spec.issuerRef"], to: ISSUERS, severity: "warning" },
  { from: [...INGRESS, ...GATEWAY], at: ["metadata.annotations"], to: ISSUERS, expand: issuerInAnnotations, severity: "warning" },
  { from: ["cert-manager.io/Issuer"], at: ["spec.ca.secretName"], to: [SECRET], severity: "warning" },
  { from: ["cert-manager.io/Issuer"], at: ["spec.acme.solvers.*.dns01.*.apiTokenSecretRef"], to: [SECRET], part: key, severity: "warning" },
  { from: EXTERNAL_SECRET, at: ["spec.secretStoreRef", "spec.data.*.sourceRef.storeRef"], to: STORES, severity: "warning" },
  { from: STORES, at: ["spec.provider.*.auth.tokenSecretRef", "spec.provider.*.auth.secretRef.*"], to: [SECRET], crossesNamespaces: true, part: key, severity: "warning" },

  // Operators.
  { from: PROMETHEUS, at: ["spec.secrets.*"], to: [SECRET] },
  { from: PROMETHEUS, at: ["spec.additionalScrapeConfigs", "spec.thanos.objectStorageConfig"], to: [SECRET], part: key },
  { from: PROMETHEUS, at: ["spec.configMaps.*"], to: [CONFIG_MAP] },
  { from: PROMETHEUS, at: ["spec.serviceAccountName"], to: [ACCOUNT] },
  { from: MONITORS, at: ["spec.*.*.basicAuth.*", "spec.*.*.bearerTokenSecret", "spec.*.*.authorization.credentials", "spec.*.*.tlsConfig.*.secret", "spec.*.*.tlsConfig.keySecret"], to: [SECRET], part: key, severity: "warning" },
  { from: MONITORS, at: ["spec.*.*.tlsConfig.*.configMap"], to: [CONFIG_MAP], part: key, severity: "warning" },
  { from: ["postgresql.cnpg.io/Cluster"], at: ["spec.superuserSecret", "spec.managed.roles.*.passwordSecret"], to: [SECRET], severity: "warning" },
  { from: ["postgresql.cnpg.io/Cluster"], at: ["spec.backup.barmanObjectStore.s3Credentials.*"], to: [SECRET], part: key },
];

const ROWS_BY_USER = groupBy(
  ROWS.flatMap((row) => row.from.map((kind) => ({ kind, row }))),
  ({ kind }) => kind,
);

const references = new WeakMap<Manifest, readonly Reference[]>();

export function referencesOf(user: Manifest): readonly Reference[] {
  return remember(references, user, () => findReferences(user));
}

function findReferences(user: Manifest): Reference[] {
  const rows = ROWS_BY_USER.get(groupKind(user)) ?? [];
  const all = [...referencesOfPods(user), ...rows.flatMap(({ row }) => referencesBy(row, user))];
  return all.map(({ namespace = user.metadata.namespace, ...reference }) =>
    CLUSTER_SCOPED.has(reference.kind) ? reference : { ...reference, namespace },
  );
}

/** The kinds of the objects that may refer to this kind, and those of them that may do so from another namespace. */
export function usersOfKind(
  kind: string,
  { isRenamed = false } = {},
): { readonly all: string[]; readonly remote: string[] } {
  const rows = ROWS.filter(({ to, mustOnlyFollow }) => to.includes(kind) && (isRenamed || !mustOnlyFollow));
  const pods = KINDS_USED_BY_PODS.includes(kind) ? POD_OWNER_KINDS : [];
  return {
    all: [...pods, ...rows.flatMap(({ from }) => from)],
    remote: rows.flatMap(({ from, crossesNamespaces }) => (crossesNamespaces ? from : [])),
  };
}

function referencesBy(row: Row, user: Manifest): Reference[] {
  return row.at
    .flatMap((path) => valuesAt(user, path))
    .flatMap((written) => row.expand?.(written, user) ?? [written])
    .flatMap((written) => {
      const kind = kindIn(written, row.to);
      if (!kind) return [];
      return namesAt(written, isObject(written) ? "name" : "").map((name) => ({
        kind,
        namespace: (row.crossesNamespaces && textAt(written, "namespace")) || undefined,
        name,
        part: row.part?.(written, user),
        severity: row.severity ?? "error",
        isOptional: isOptional(written),
        mustOnlyFollow: row.mustOnlyFollow,
      }));
    });
}

/** Undefined if the reference is to a kind that the row does not follow, such as Knative's `Service`. */
function kindIn(reference: Json, kinds: readonly string[]): string | undefined {
  const name = textAt(reference, "kind");
  const kind = name ? kinds.find((each) => each.endsWith(`/${name}`)) : kinds[0];
  const apiVersion = textAt(reference, "apiVersion");
  const group = textAt(reference, "group") ?? (apiVersion && splitApiVersion(apiVersion).group);
  return !group || group === "core" || kind?.startsWith(`${group}/`) ? kind : undefined;
}
