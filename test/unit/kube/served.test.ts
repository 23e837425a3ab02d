import { expect, test } from "vitest";
import { capabilitiesOf, whyUnservedBy } from "../../../lib/argo/installation/capabilities.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";

const cluster = (annotations) => capabilitiesOf([{ annotations }], undefined);
const running = (version) => cluster({ "driftgate.io/kube-version": version });

function typeOf(text) {
  const [apiVersion, kind] = text.split(" ");
  return { apiVersion, kind };
}

// biome-ignore format: one case to a line
test.each([
  ["1.26", "autoscaling/v2beta2 HorizontalPodAutoscaler", "it was removed in 1.26; use autoscaling/v2"],
  ["v1.25.3-eks-1", "policy/v1beta1 PodSecurityPolicy", "it was removed in 1.25"],
  ["1.22", "extensions/v1beta1 Ingress", "it was removed in 1.22; use networking.k8s.io/v1"],
  ["1.20", "batch/v1 CronJob", "it comes with 1.21; use batch/v1beta1"],
  ["1.35", "admissionregistration.k8s.io/v1 MutatingAdmissionPolicy", "it comes with 1.36"],
  ["1.34", "apps/v1 Deploymnet", "there is no such kind; did you mean Deployment?"],
  ["1.34", "v1 configmap", "there is no such kind; did you mean ConfigMap?"],
  ["1.34", "v1 Services", "there is no such kind; did you mean Service?"],
  ["1.34", "v1 Deployment", "there is no such kind; use apps/v1"],
  ["1.34", "app/v1 Deployment", "there is no such kind; use apps/v1"],
  ["1.34", "networking.k8s.io/v2 Ingress", "there is no such kind; use networking.k8s.io/v1"],
  ["1.34", "networking.k8s.io/v1 HTTPRoute", "there is no such kind"],
  ["1.40", "apps/v1 Deploymnet", "there is no such kind; did you mean Deployment?"],
])("%s refuses %s: %s", (version, type, cause) => {
  const unserved = whyUnservedBy(running(version), typeOf(type));
  expect(unserved.isCertain).toBe(true);
  expect(unserved.cause.split(": ")[1]).toBe(cause);
});

test.each([
  ["1.34", "admissionregistration.k8s.io/v1beta1 MutatingAdmissionPolicy"],
  ["1.34", "certificates.k8s.io/v1alpha1 ClusterTrustBundle"],
  ["1.40", "apps/v2 Deployment"],
])("%s may not serve %s", (version, type) => {
  expect(whyUnservedBy(running(version), typeOf(type)).isCertain).toBe(false);
});

test.each([
  ["1.25", "autoscaling/v2beta2 HorizontalPodAutoscaler"],
  ["1.21", "batch/v1 CronJob"],
  ["1.36", "admissionregistration.k8s.io/v1 MutatingAdmissionPolicy"],
  ["1.34", "gateway.networking.k8s.io/v1 HTTPRoute"],
  ["1.34", "snapshot.storage.k8s.io/v1 VolumeSnapshot"],
  ["1.34", "autoscaling.k8s.io/v1 VerticalPodAutoscaler"],
  ["1.34", "metrics.k8s.io/v1beta1 PodMetrics"],
  ["1.34", "serving.knative.dev/v1 Service"],
  ["latest", "batch/v1beta1 CronJob"],
])("nothing says that %s lacks %s", (version, type) => {
  expect(whyUnservedBy(running(version), typeOf(type))).toBeUndefined();
});

test("an assumed version is called that, with the way to give the real one", () => {
  expect(whyUnservedBy(cluster({}), typeOf("batch/v1beta1 CronJob")).cause).toBe(
    "Kubernetes 1.34 does not serve CronJob in batch/v1beta1: it was removed in 1.25; use batch/v1 (the cluster's version is assumed; give it in its Secret's annotation driftgate.io/kube-version)",
  );
});

test("an API that a cluster is said to have is served, whatever its version", () => {
  const said = cluster({ "driftgate.io/api-versions": "batch/v1beta1/CronJob resource.k8s.io/v1beta2" });
  expect(whyUnservedBy(said, typeOf("batch/v1beta1 CronJob"))).toBeUndefined();
  expect(whyUnservedBy(said, typeOf("resource.k8s.io/v1beta2 DeviceClass"))).toBeUndefined();
});

test("Helm is told the built-in APIs of the cluster's own version", () => {
  const { apiVersions } = running("1.20");
  expect(apiVersions).toContain("batch/v1beta1/CronJob");
  expect(apiVersions).not.toContain("batch/v1/CronJob");
});

test.each([
  ["cert-manager.io/v1 ClusterIssuer", "clusterissuers", false],
  ["cert-manager.io/v1 Issuer", "issuers", true],
  ["argoproj.io/v1alpha1 EventBus", "eventbus", true],
  ["argoproj.io/v1alpha1 AppProject", "appprojects", true],
  ["constraints.gatekeeper.sh/v1beta1 K8sRequiredLabels", "k8srequiredlabels", false],
  ["s3.aws.upbound.io/v1beta1 Bucket", "buckets", false],
  ["s3.aws.m.upbound.io/v1beta1 Bucket", "buckets", true],
  ["aws.m.upbound.io/v1beta1 ClusterProviderConfig", "clusterproviderconfigs", false],
])("the plural and scope of %s are known", (type, plural, namespaced) => {
  const kind = createCatalog([])(typeOf(type));
  expect(kind).toMatchObject({ plural, namespaced });
  expect(kind.isGuessed).toBeUndefined();
});

test.each(["cert-manager.io/v1 Newcomer", "aws.platform.upbound.io/v1alpha1 Cluster"])(
  "the scope of %s is a guess",
  (type) => {
    expect(createCatalog([])(typeOf(type)).isGuessed).toBe(true);
  },
);

test("a CRD wins over what is well known", () => {
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "bundles.trust.cert-manager.io" },
    spec: { group: "trust.cert-manager.io", scope: "Namespaced", names: { kind: "Bundle" } },
  };
  expect(createCatalog([crd])(typeOf("trust.cert-manager.io/v1 Bundle")).namespaced).toBe(true);
});
