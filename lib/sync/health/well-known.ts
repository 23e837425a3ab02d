import { at, type JsonObject, own, textAt } from "../../base/json.ts";
import { splitApiVersion } from "../../kube/manifest.ts";

/** One sign by which a controller says that an object is ready. */
export type Sign =
  /** The condition is true. An `optional` condition may also be absent. */
  | { readonly by: "condition"; readonly type: string; readonly optional?: true }
  /** The field at `path`, under `status`, has a `healthy` value. */
  | { readonly by: "field"; readonly path: string; readonly healthy: string[]; readonly failed: string[] }
  /** Each Gateway that the route is attached to has accepted it. */
  | { readonly by: "parents" }
  /** The status is not empty. This is for kinds whose status is not understood here. */
  | { readonly by: "status" };

const condition = (type: string): Sign => ({ by: "condition", type });
const notFalse = (type: string): Sign => ({ by: "condition", type, optional: true });
/** The values are separated by spaces. */
const field = (path: string, healthy: string, failed = ""): Sign => ({
  by: "field",
  path,
  healthy: healthy.split(" "),
  failed: failed.split(" "),
});
const READY = condition("Ready");
const ANY_STATUS: Sign = { by: "status" };

/** Custom kinds that Argo CD waits for. By group, and then by kinds that are separated by spaces. */
const WELL_KNOWN: Readonly<Record<string, Readonly<Record<string, Sign | Sign[]>>>> = {
  "acid.zalan.do": {
    postgresql: field("PostgresClusterStatus", "Running", "CreateFailed UpdateFailed SyncFailed Invalid"),
  },
  "addons.cluster.x-k8s.io": { ClusterResourceSet: condition("ResourcesApplied") },
  "apps.kruise.io": {
    BroadcastJob: field("phase", "completed", "failed"),
    "CloneSet DaemonSet StatefulSet": ANY_STATUS,
  },
  "apps.openshift.io": { DeploymentConfig: [ANY_STATUS, notFalse("Progressing")] },
  "argoproj.io": {
    "AnalysisRun Experiment": field("phase", "Successful", "Failed Error"),
    EventBus: condition("Deployed"),
  },
  "beat.k8s.elastic.co": { Beat: field("health", "green") },
  "bitnami.com": { SealedSecret: condition("Synced") },
  "camel.apache.org": { Integration: READY },
  "cdi.kubevirt.io": { DataVolume: ANY_STATUS },
  "ceph.rook.io": { CephCluster: READY, CephObjectStore: field("phase", "Ready Connected", "Failure") },
  "cert-manager.io": { "Certificate ClusterIssuer Issuer": READY },
  "clickhouse-keeper.altinity.com": { ClickHouseKeeperInstallation: field("status", "Completed") },
  "clickhouse.altinity.com": { ClickHouseInstallation: field("status", "Completed") },
  "cluster.x-k8s.io": {
    Cluster: field("phase", "Provisioned"),
    "Machine MachineDeployment": field("phase", "Running", "Failed"),
    "MachineHealthCheck MachinePool": ANY_STATUS,
  },
  "controlplane.cluster.x-k8s.io": { AWSManagedControlPlane: READY },
  "core.spinkube.dev": { SpinApp: condition("Available") },
  "db.atlasgo.io": { "AtlasMigration AtlasSchema": READY },
  "elasticsearch.k8s.elastic.co": {
    Elasticsearch: [field("phase", "Ready", "Invalid"), field("health", "green")],
  },
  "external-secrets.io": {
    "ClusterExternalSecret ClusterSecretStore ExternalSecret PushSecret SecretStore": READY,
  },
  "flagger.app": { Canary: field("phase", "Initialized Succeeded", "Failed") },
  "flink.apache.org": { FlinkDeployment: ANY_STATUS },
  "gateway.networking.k8s.io": {
    BackendTLSPolicy: ANY_STATUS,
    Gateway: [condition("Programmed"), notFalse("Accepted"), notFalse("ResolvedRefs")],
    GatewayClass: condition("Accepted"),
    "GRPCRoute HTTPRoute": { by: "parents" },
  },
  "gateway.solo.io": { "Gateway RouteTable VirtualService": ANY_STATUS },
  "gloo.solo.io": { "Upstream UpstreamGroup": ANY_STATUS },
  "grafana.integreatly.org": {
    Grafana: field("stageStatus", "success"),
    "GrafanaDashboard GrafanaDatasource GrafanaFolder": ANY_STATUS,
  },
  "helm.toolkit.fluxcd.io": { HelmRelease: READY },
  "image.toolkit.fluxcd.io": { "ImagePolicy ImageRepository ImageUpdateAutomation": READY },
  "install.istio.io": { IstioOperator: field("status", "HEALTHY", "ERROR") },
  "jaegertracing.io": { Jaeger: field("phase", "Running", "Failed") },
  "k8s.keycloak.org": { Keycloak: READY },
  "k8s.mariadb.com": { "Backup SqlJob": condition("Complete"), "Database Grant MariaDB User": READY },
  "kafka.strimzi.io": { "Kafka KafkaBridge KafkaConnect KafkaConnector KafkaTopic KafkaUser": READY },
  "karpenter.k8s.aws": { EC2NodeClass: READY },
  "karpenter.sh": { "NodeClaim NodePool": READY },
  "keda.sh": { "ScaledJob ScaledObject": READY },
  "kiali.io": { Kiali: condition("Successful") },
  "kubevirt.io": { VirtualMachine: ANY_STATUS, VirtualMachineInstance: READY },
  "kustomize.toolkit.fluxcd.io": { Kustomization: READY },
  "kyverno.io": { Policy: READY },
  "logstash.k8s.elastic.co": { Logstash: field("health", "green") },
  "minio.min.io": { Tenant: field("currentState", "Initialized") },
  "monitoring.coreos.com": { Prometheus: condition("Available") },
  "networking.gke.io": { ManagedCertificate: field("certificateStatus", "Active") },
  "nmstate.io": { NodeNetworkConfigurationPolicy: condition("Available") },
  "notification.toolkit.fluxcd.io": { Receiver: READY },
  "objectbucket.io": { ObjectBucketClaim: field("phase", "Bound", "Failed") },
  "onepassword.com": { OnePasswordItem: READY },
  "openfaas.com": { Function: READY },
  "opentelemetry.io": { OpenTelemetryCollector: ANY_STATUS },
  "operator.knative.dev": { "KnativeEventing KnativeServing": READY },
  "operator.openshift.io": { IngressController: condition("Available") },
  "operators.coreos.com": { Subscription: field("state", "AtLatestKnown UpgradePending") },
  "pkg.crossplane.io": { Provider: [condition("Healthy"), notFalse("Installed")] },
  "platform.confluent.io": {
    "Connect ControlCenter Kafka KsqlDB SchemaRegistry Zookeeper": field("phase", "RUNNING"),
    Connector: field("state", "CREATED", "ERROR"),
  },
  "postgresql.cnpg.io": { Cluster: READY },
  "projectcontour.io": { ExtensionService: condition("Valid"), HTTPProxy: ANY_STATUS },
  "psmdb.percona.com": { PerconaServerMongoDB: field("state", "ready", "error") },
  "pxc.percona.com": { PerconaXtraDBCluster: field("state", "ready", "error") },
  "rabbitmq.com": {
    "Binding Exchange Permission Policy Queue Shovel User Vhost": READY,
    RabbitmqCluster: condition("AllReplicasReady"),
  },
  "rollouts.kruise.io": { Rollout: field("phase", "Healthy") },
  "route.openshift.io": { Route: ANY_STATUS },
  "services.cloud.sap.com": { "ServiceBinding ServiceInstance": READY },
  "serving.knative.dev": { Service: READY },
  "serving.kserve.io": { InferenceService: READY },
  "snapshot.storage.k8s.io": { "VolumeSnapshot VolumeSnapshotContent": field("readyToUse", "true") },
  "solr.apache.org": { SolrCloud: ANY_STATUS },
  "source.toolkit.fluxcd.io": { "Bucket GitRepository HelmChart HelmRepository OCIRepository": READY },
  "sparkoperator.k8s.io": {
    SparkApplication: field("applicationState.state", "RUNNING COMPLETED", "FAILED SUBMISSION_FAILED"),
  },
  "trident.netapp.io": {
    TridentBackendConfig: field("phase", "Bound"),
    TridentOrchestrator: field("status", "Installed", "Failed Error"),
  },
  "zookeeper.pravega.io": { ZookeeperCluster: ANY_STATUS },
};

/** All the signs that a ready object of a well-known kind shows. None if its kind is not known, or it gets no status. */
export function signsOfReadiness(live: JsonObject): Sign[] {
  const { group } = splitApiVersion(textAt(live, "apiVersion") ?? "");
  const kind = textAt(live, "kind") ?? "";
  // Flux keeps no status for an OCI chart repository.
  if (kind === "HelmRepository" && at(live, "spec", "type") === "oci") return [];
  // Config Connector and Crossplane's providers have a kind for each cloud resource.
  if (/(?<!\bcore)\.cnrm\.cloud\.google\.com$/.test(group)) return [READY];
  if (/\.(?:crossplane|upbound)\.io$/.test(group) && at(live, "spec", "forProvider"))
    return [READY, notFalse("Synced")];
  return Object.entries(own(WELL_KNOWN, group) ?? {}).flatMap(([kinds, signs]) =>
    kinds.split(" ").includes(kind) ? signs : [],
  );
}
