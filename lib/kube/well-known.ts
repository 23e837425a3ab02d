// The scope and plural of widely used custom kinds, for a checkout that holds their objects but not their CRDs.

import { own } from "../base/json.ts";
import { guessPlural } from "./identity.ts";
import type { KindInfo } from "./schema/schema.ts";

type Naming = Pick<KindInfo, "plural" | "namespaced">;

/** Kinds apart by spaces. `Kind:plural` gives a plural that `guessPlural` would miss. */
type Kinds = { readonly cluster?: string; readonly namespaced?: string };

const CALICO: Kinds = {
  cluster:
    "BGPConfiguration BGPFilter BGPPeer CalicoNodeStatus ClusterInformation FelixConfiguration GlobalNetworkPolicy GlobalNetworkSet HostEndpoint IPPool IPReservation KubeControllersConfiguration StagedGlobalNetworkPolicy Tier",
  namespaced: "NetworkPolicy NetworkSet StagedKubernetesNetworkPolicy StagedNetworkPolicy",
};

// biome-ignore format: one group to a line
const GROUPS: Readonly<Record<string, Kinds>> = {
  "apiextensions.crossplane.io": { cluster: "CompositeResourceDefinition Composition CompositionRevision EnvironmentConfig ManagedResourceActivationPolicy Usage" },
  "argoproj.io": {
    cluster: "ClusterAnalysisTemplate ClusterWorkflowTemplate",
    namespaced: "AnalysisRun AnalysisTemplate CronWorkflow EventBus:eventbus EventSource Experiment Rollout Sensor Workflow WorkflowEventBinding WorkflowTemplate",
  },
  "autoscaling.k8s.io": { namespaced: "VerticalPodAutoscaler" },
  "bitnami.com": { namespaced: "SealedSecret" },
  "cert-manager.io": { cluster: "ClusterIssuer", namespaced: "Certificate CertificateRequest Issuer" },
  "cilium.io": {
    cluster: "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPNodeConfigOverride CiliumBGPPeerConfig CiliumBGPPeeringPolicy CiliumCIDRGroup CiliumClusterwideEnvoyConfig CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool CiliumPodIPPool TracingPolicy",
    namespaced: "CiliumEnvoyConfig CiliumLocalRedirectPolicy CiliumNetworkPolicy CiliumNodeConfig TracingPolicyNamespaced:tracingpoliciesnamespaced",
  },
  "cloud.google.com": { cluster: "ComputeClass", namespaced: "BackendConfig" },
  "config.gatekeeper.sh": { namespaced: "Config" },
  "crd.k8s.amazonaws.com": { cluster: "ENIConfig" },
  "crd.projectcalico.org": CALICO,
  "eks.amazonaws.com": { cluster: "IngressClassParams:ingressclassparams NodeClass" },
  "elbv2.k8s.aws": { cluster: "IngressClassParams:ingressclassparams", namespaced: "TargetGroupBinding" },
  "expansion.gatekeeper.sh": { cluster: "ExpansionTemplate:expansiontemplate" },
  "external-secrets.io": { cluster: "ClusterExternalSecret ClusterPushSecret ClusterSecretStore", namespaced: "ExternalSecret PushSecret SecretStore" },
  "externaldns.k8s.io": { namespaced: "DNSEndpoint" },
  "gateway.envoyproxy.io": { namespaced: "Backend BackendTrafficPolicy ClientTrafficPolicy EnvoyExtensionPolicy EnvoyPatchPolicy EnvoyProxy SecurityPolicy" },
  "gateway.networking.k8s.io": { cluster: "GatewayClass", namespaced: "BackendTLSPolicy Gateway GRPCRoute HTTPRoute ReferenceGrant TCPRoute TLSRoute UDPRoute" },
  "generators.external-secrets.io": { cluster: "ClusterGenerator", namespaced: "ECRAuthorizationToken Password" },
  "groupsnapshot.storage.k8s.io": { cluster: "VolumeGroupSnapshotClass VolumeGroupSnapshotContent", namespaced: "VolumeGroupSnapshot" },
  "kafka.strimzi.io": { namespaced: "Kafka KafkaConnect KafkaConnector KafkaNodePool KafkaTopic KafkaUser" },
  "kargo.akuity.io": { cluster: "ClusterPromotionTask Project", namespaced: "ProjectConfig PromotionTask Stage Warehouse" },
  "karpenter.azure.com": { cluster: "AKSNodeClass" },
  "karpenter.k8s.aws": { cluster: "AWSNodeTemplate EC2NodeClass" },
  "karpenter.sh": { cluster: "NodeClaim NodeOverlay NodePool Provisioner" },
  "keda.sh": { cluster: "ClusterTriggerAuthentication", namespaced: "ScaledJob ScaledObject TriggerAuthentication" },
  "kueue.x-k8s.io": { cluster: "AdmissionCheck ClusterQueue ResourceFlavor WorkloadPriorityClass", namespaced: "LocalQueue" },
  "kyverno.io": { cluster: "ClusterCleanupPolicy ClusterPolicy GlobalContextEntry", namespaced: "CleanupPolicy Policy PolicyException" },
  "metallb.io": { namespaced: "BFDProfile BGPAdvertisement BGPPeer IPAddressPool L2Advertisement" },
  "monitoring.coreos.com": { namespaced: "Alertmanager AlertmanagerConfig PodMonitor Probe Prometheus PrometheusAgent PrometheusRule ScrapeConfig ServiceMonitor ThanosRuler" },
  "mutations.gatekeeper.sh": { cluster: "Assign:assign AssignImage:assignimage AssignMetadata:assignmetadata ModifySet:modifyset" },
  "networking.istio.io": { namespaced: "DestinationRule EnvoyFilter Gateway ServiceEntry Sidecar VirtualService WorkloadEntry WorkloadGroup" },
  "operator.tigera.io": { cluster: "APIServer Installation" },
  "operators.coreos.com": { namespaced: "CatalogSource OperatorGroup Subscription" },
  "pkg.crossplane.io": { cluster: "Configuration ControllerConfig DeploymentRuntimeConfig Function ImageConfig Provider" },
  "policies.kyverno.io": { cluster: "DeletingPolicy GeneratingPolicy ImageValidatingPolicy MutatingPolicy ValidatingPolicy", namespaced: "PolicyException" },
  "policy.networking.k8s.io": { cluster: "AdminNetworkPolicy BaselineAdminNetworkPolicy" },
  "postgresql.cnpg.io": { cluster: "ClusterImageCatalog", namespaced: "Backup Cluster Database ImageCatalog Pooler ScheduledBackup" },
  "projectcalico.org": CALICO,
  "route.openshift.io": { namespaced: "Route" },
  "secrets-store.csi.x-k8s.io": { namespaced: "SecretProviderClass" },
  "security.istio.io": { namespaced: "AuthorizationPolicy PeerAuthentication RequestAuthentication" },
  "security.openshift.io": { cluster: "SecurityContextConstraints:securitycontextconstraints" },
  "serving.knative.dev": { namespaced: "DomainMapping Service" },
  "snapshot.storage.k8s.io": { cluster: "VolumeSnapshotClass VolumeSnapshotContent", namespaced: "VolumeSnapshot" },
  "tekton.dev": { cluster: "ClusterTask", namespaced: "Pipeline PipelineRun Task TaskRun" },
  "templates.gatekeeper.sh": { cluster: "ConstraintTemplate" },
  "traefik.io": { namespaced: "IngressRoute IngressRouteTCP IngressRouteUDP Middleware ServersTransport TLSOption TLSStore TraefikService" },
  "triggers.tekton.dev": { cluster: "ClusterInterceptor ClusterTriggerBinding", namespaced: "EventListener Trigger TriggerBinding TriggerTemplate" },
  "trust.cert-manager.io": { cluster: "Bundle" },
  "velero.io": { namespaced: "Backup BackupStorageLocation Restore Schedule VolumeSnapshotLocation" },
};

/** The groups of Crossplane's providers. Since Crossplane 2, each has a twin with `.m.` in its name, for namespaced kinds. */
const PROVIDER_GROUP =
  /^(?:(?:[a-z\d]+\.)?(?:aws|azure|azuread|gcp)|helm|kubernetes|tf)(\.m)?\.(?:upbound|crossplane)\.io$/;

export function wellKnownNaming(group: string, kind: string): Naming | undefined {
  // Gatekeeper makes a CRD from each ConstraintTemplate.
  if (group === "constraints.gatekeeper.sh") return { plural: kind.toLowerCase(), namespaced: false };
  const provider = PROVIDER_GROUP.exec(group);
  if (provider)
    return { plural: guessPlural(kind), namespaced: !!provider[1] && kind !== "ClusterProviderConfig" };

  for (const [scope, kinds] of Object.entries(own(GROUPS, group) ?? {})) {
    const entry = kinds.split(" ").find((each) => each.split(":")[0] === kind);
    if (entry)
      return { plural: entry.split(":")[1] ?? guessPlural(kind), namespaced: scope === "namespaced" };
  }
  return undefined;
}
