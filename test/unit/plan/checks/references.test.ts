import { describe, expect, test } from "vitest";
import { createCatalog } from "../../../../lib/kube/catalog.ts";
import { referenceTo } from "../../../../lib/kube/identity.ts";
import { isInScope } from "../../../../lib/kube/scope.ts";
import { effectsOn } from "../../../../lib/plan/checks/consequences/consequences.ts";
import { brokenReferences } from "../../../../lib/plan/checks/references/broken-references.ts";
import { servicesWithoutPods } from "../../../../lib/plan/checks/references/services-without-pods.ts";
import { assessed } from "../../../support/checks.ts";
import {
  clusterObject,
  config,
  externalSecret,
  job,
  login,
  mounted,
  object,
  sealedSecret,
  service,
  variable,
  workload,
} from "../../../support/references.ts";

const KEEP = object("v1", "ConfigMap", "unrelated");
const RBAC = "rbac.authorization.k8s.io";
const GATEWAY_API = "gateway.networking.k8s.io/v1";

const findings = async (before, after, options = {}) =>
  (await assessed(before, after, options)).brief("broken-reference");

/** The application `base` changes, and `web` does not. */
const across = (old, next, users, options = {}) =>
  findings({ base: [KEEP, ...old], web: users }, { base: [KEEP, ...next], web: users }, options);

const usesConfig = (more = {}) =>
  workload({ container: { envFrom: [{ configMapRef: { name: "settings", ...more } }] } });
const usesKey = (key, more = {}) =>
  workload(variable({ configMapKeyRef: { name: "settings", key, ...more } }));
const usesLogin = (key = "a") => workload(variable({ secretKeyRef: { name: "login", key } }));
const account = (name) => object("v1", "ServiceAccount", name);
const claim = (name) =>
  object("v1", "PersistentVolumeClaim", name, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
const ingress = (port, spec = {}, metadata = {}) => {
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name: "web", port } } }];
  return object(
    "networking.k8s.io/v1",
    "Ingress",
    "front",
    { spec: { rules: [{ http: { paths } }], ...spec } },
    metadata,
  );
};
const route = (backend, namespace = "edge") =>
  object(
    GATEWAY_API,
    "HTTPRoute",
    "front",
    { spec: { rules: [{ backendRefs: [{ name: "web", port: 80, ...backend }] }] } },
    { namespace },
  );
const webhook = (failurePolicy) =>
  clusterObject("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "check", {
    webhooks: [
      {
        name: "a.example.test",
        failurePolicy,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { service: { namespace: "shop", name: "web" } },
      },
    ],
  });
const certificate = object("cert-manager.io/v1", "Certificate", "tls", { spec: { secretName: "login" } });
const openShiftRoute = (targetPort) =>
  object("route.openshift.io/v1", "Route", "front", {
    spec: { to: { kind: "Service", name: "web" }, port: { targetPort } },
  });
const monitor = (port, namespace = "monitoring") =>
  object(
    "monitoring.coreos.com/v1",
    "ServiceMonitor",
    "web",
    {
      spec: {
        selector: { matchLabels: { app: "web" } },
        namespaceSelector: { matchNames: ["shop"] },
        endpoints: [{ port }],
      },
    },
    { namespace },
  );
const labelled = (ports) => service(ports && { ports }, { labels: { app: "web" } });
const listening = (...ports) =>
  workload({ container: { ports: ports.map(([name, containerPort]) => ({ name, containerPort })) } });
const targeting = (targetPort) => service({ ports: [{ name: "http", port: 80, targetPort }] });

describe("an object that goes", () => {
  test("is one finding, which names its users and their applications", async () => {
    const users = {
      web: [usesConfig()],
      jobs: [job(mounted({ configMap: { name: "settings" } }), "CronJob")],
    };
    const renamed = config(undefined, { name: "options" });
    const plan = await assessed({ base: [config()], ...users }, { base: [renamed], ...users });
    expect(plan.findings).toEqual([
      {
        code: "broken-reference",
        severity: "error",
        cluster: "in-cluster",
        application: "argocd/base",
        file: "base/app.yaml",
        object: { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "settings" },
        message:
          "is removed, but CronJob shop/task (application jobs) and Deployment shop/web (application web) still use it",
        remedy:
          "If options takes its place, point what uses it there; otherwise keep it, or change what uses it first.",
      },
    ]);
  });

  test("is one finding, whether its users name it or select it", async () => {
    expect(await across([labelled()], [], [ingress({ number: 80 }), monitor("http")])).toEqual([
      "error Service shop/web: is removed, but Ingress shop/front, ServiceMonitor monitoring/web (application web) still use it",
    ]);
  });

  test("names five users, and counts the rest", async () => {
    const users = [..."abcdefg"].map((name) =>
      workload({ ...mounted({ configMap: { name: "settings" } }), metadata: { name } }),
    );
    expect(await across([config()], [], users)).toEqual([
      expect.stringContaining("shop/e (application web) and 2 more still use it"),
    ]);
  });

  const projected = (source) => workload(mounted({ projected: { sources: [source] } }));
  const init = {
    pod: { initContainers: [{ name: "init", image: "a:1", envFrom: [{ secretRef: { name: "login" } }] }] },
  };
  const roleRef = (kind) => ({ roleRef: { apiGroup: RBAC, kind, name: "reader" } });
  const gateway = (listener) =>
    object(GATEWAY_API, "Gateway", "edge", { spec: { listeners: [listener] } }, { namespace: "edge" });
  const reference = { namespace: "shop", name: "web" };

  // biome-ignore format: one case to a line
  test.each([
    ["env", "error", config(), usesKey("a")],
    ["a Secret in env", "error", login(), usesLogin()],
    ["an init container's envFrom", "error", login(), workload(init)],
    ["a volume", "error", login(), workload(mounted({ secret: { secretName: "login" } }), "DaemonSet")],
    ["a projected ConfigMap", "error", config(), projected({ configMap: { name: "settings" } })],
    ["a projected Secret", "error", login(), projected({ secret: { name: "login" } })],
    ["a CSI volume", "error", login(), workload(mounted({ csi: { driver: "a.test", nodePublishSecretRef: { name: "login" } } }))],
    ["imagePullSecrets", "warning", login(), workload({ pod: { imagePullSecrets: [{ name: "login" }] } })],
    ["serviceAccountName", "error", account("web"), workload({ pod: { serviceAccountName: "web" } }, "Rollout")],
    ["a claim", "error", claim("data"), workload(mounted({ persistentVolumeClaim: { claimName: "data" } }))],
    ["a PriorityClass", "error", clusterObject("scheduling.k8s.io/v1", "PriorityClass", "high", { value: 1 }), workload({ pod: { priorityClassName: "high" } })],
    ["a hook", "error", login(), job({ ...init, metadata: { annotations: { "argocd.argoproj.io/hook": "PreSync" } } })],
    ["a workload without replicas", "warning", login(), workload({ ...init, spec: { replicas: 0 } })],
    ["an Ingress backend", "error", service(), ingress({ number: 80 })],
    ["an Ingress certificate", "error", login(), ingress({ number: 80 }, { tls: [{ secretName: "login" }] })],
    ["a route in its namespace", "error", service(), route({}, "shop")],
    ["a route in another namespace", "error", service(), route({ namespace: "shop" })],
    ["a Gateway's certificate", "error", login(), gateway({ name: "https", tls: { certificateRefs: [{ namespace: "shop", name: "login" }] } })],
    ["a route's Gateway", "error", gateway({ name: "http" }), object(GATEWAY_API, "HTTPRoute", "front", { spec: { parentRefs: [{ namespace: "edge", name: "edge" }] } })],
    ["a webhook", "error", service(), webhook("Fail")],
    ["a webhook that may fail", "warning", service(), webhook("Ignore")],
    ["an APIService", "error", service(), clusterObject("apiregistration.k8s.io/v1", "APIService", "v1.a.test", { spec: { service: reference } })],
    ["a CRD's conversion", "error", service(), crd(["v1"], { conversion: { strategy: "Webhook", webhook: { clientConfig: { service: reference } } } })],
    ["a StatefulSet's serviceName", "warning", service(), workload({ spec: { serviceName: "web" } }, "StatefulSet")],
    ["an autoscaler", "warning", workload(), object("autoscaling/v2", "HorizontalPodAutoscaler", "web", { spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } } })],
    ["KEDA", "warning", workload(), object("keda.sh/v1alpha1", "ScaledObject", "web", { spec: { scaleTargetRef: { name: "web" } } })],
    ["a binding's Role", "warning", object(`${RBAC}/v1`, "Role", "reader"), object(`${RBAC}/v1`, "RoleBinding", "read", roleRef("Role"))],
    ["a binding's ClusterRole", "warning", clusterObject(`${RBAC}/v1`, "ClusterRole", "reader"), object(`${RBAC}/v1`, "RoleBinding", "read", roleRef("ClusterRole"))],
    ["an OpenShift Route", "error", service(), openShiftRoute("http")],
    ["a VirtualService", "error", service(), object("networking.istio.io/v1", "VirtualService", "front", { spec: { http: [{ route: [{ destination: { host: "web.shop.svc.cluster.local" } }] }] } }, { namespace: "edge" })],
    ["an ExternalSecret's store", "warning", clusterObject("external-secrets.io/v1", "ClusterSecretStore", "vault"), externalSecret({ secretStoreRef: { kind: "ClusterSecretStore", name: "vault" } })],
    ["a ServiceMonitor", "warning", labelled(), monitor("http")],
  ])("is found through %s", async (_, severity, target, user) => {
    const line = new RegExp(`^${severity} ${target.kind} .*: is removed, but ${user.kind} .* \\(application web\\) still uses it$`);
    expect(await across([target], [], [user])).toEqual([expect.stringMatching(line)]);
  });

  const claims = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim("data").spec }] };

  // biome-ignore format: one case to a line
  test.each([
    ["the reference is optional", [config()], [], usesConfig({ optional: true })],
    ["its namesake in another namespace goes", [config(undefined, { namespace: "other" })], [], usesConfig()],
    ["the route means its own namespace", [service()], [], route({})],
    ["the route means another kind", [service()], [], route({ namespace: "shop", group: "serving.knative.dev", kind: "Service" })],
    ["it is the default ServiceAccount", [account("default")], [], workload({ pod: { serviceAccountName: "default" } })],
    ["only a Helm test uses it", [login()], [], job({ ...init, metadata: { annotations: { "helm.sh/hook": "test" } } })],
    ["an ExternalSecret makes it", [login()], [externalSecret()], usesLogin()],
    ["a SealedSecret makes it", [login()], [sealedSecret()], usesLogin()],
    ["a Certificate makes it", [login()], [certificate], usesLogin("tls.crt")],
    ["cert-manager makes it for the Ingress", [login()], [], ingress({ number: 80 }, { tls: [{ secretName: "login" }] }, { annotations: { "cert-manager.io/cluster-issuer": "acme" } })],
    ["a claim template makes it", [claim("data-web-0")], [workload({ spec: claims }, "StatefulSet")], job(mounted({ persistentVolumeClaim: { claimName: "data-web-0" } }))],
    ["it is copied from another namespace", [login()], [login(undefined, { namespace: "certs", annotations: { "reflector.v1.k8s.emberstack.com/reflection-auto-enabled": "true" } })], usesLogin()],
  ])("is no finding if %s", async (_, old, next, user) => {
    expect(await across(old, next, [user])).toEqual([]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["a new custom resource names it", "warning", login(), object("db.example.test/v1", "User", "app", { spec: { writeTo: "login" } }), usesLogin()],
    ["a new custom resource has its name", "warning", service(), object("db.example.test/v1", "Server", "web"), ingress({ number: 80 })],
    ["a new Job names it", "warning", login(), job({ container: { args: ["create", "--secret-name=login"] } }), usesLogin()],
    ["a monitor's Service may be an operator's", "info", labelled(), object("db.example.test/v1", "Server", "web"), monitor("http")],
  ])("is one step lower if %s", async (_, severity, target, maker, user) => {
    const doubt = `still uses it; Git does not tell whether ${maker.kind} shop/${maker.metadata.name} .application base. makes it$`;
    expect(await across([target], [maker], [user])).toEqual([expect.stringMatching(`^${severity} .*${doubt}`)]);
  });

  test.each([
    ["networking.gke.io/v1", "ManagedCertificate"],
    ["monitoring.googleapis.com/v1", "PodMonitoring"],
    ["configuration.konghq.com/v1", "KongPlugin"],
  ])("is not made by a %s %s of its name", async (apiVersion, kind) => {
    expect(await across([login()], [object(apiVersion, kind, "login")], [usesLogin()])).toEqual([
      expect.stringMatching(/^error .* still uses it$/),
    ]);
  });

  test("is no finding if it moves, or another application has it too", async () => {
    const web = [usesConfig()];
    expect(
      await findings({ a: [KEEP, config()], b: [login()], web }, { a: [KEEP], b: [login(), config()], web }),
    ).toEqual([]);
    expect(
      await findings({ a: [KEEP, config()], b: [config()], web }, { a: [KEEP], b: [config()], web }),
    ).toEqual([]);
  });

  test("is no finding if its user goes, or is pointed elsewhere", async () => {
    expect(await findings([KEEP, config(), usesConfig()], [KEEP])).toEqual([]);
    const renamed = [config(undefined, { name: "options" }), usesConfig({ name: "options" })];
    expect(await findings([config(), usesConfig()], renamed)).toEqual([]);
  });

  test("matters to a binding's subject only if it is renamed, and the binding does not follow", async () => {
    const binding = (...names) =>
      clusterObject(`${RBAC}/v1`, "ClusterRoleBinding", "read", {
        ...roleRef("ClusterRole"),
        subjects: names.map((name) => ({ kind: "ServiceAccount", namespace: "shop", name })),
      });
    expect(await across([account("old")], [account("new")], [binding("old")])).toEqual([
      "warning ServiceAccount shop/old: is removed, but ClusterRoleBinding read (application web) still uses it",
    ]);
    expect(await across([account("old")], [account("new")], [binding("old", "new")])).toEqual([]);
    expect(await across([account("old")], [], [binding("old")])).toEqual([]);
  });

  test("is not made by an ExternalSecret that only merges keys into it", async () => {
    const merging = externalSecret({ target: { creationPolicy: "Merge" } });
    expect(await across([login(), merging], [merging], [usesLogin()])).toEqual([
      expect.stringMatching(/^error Secret/),
    ]);
    expect(await across([merging], [], [usesLogin()])).toEqual([]);
  });

  test("is a finding if its user is new", async () => {
    expect(await findings([config()], [usesConfig()])).toEqual([expect.stringMatching(/^error ConfigMap/)]);
  });

  test("is a warning while it is not pruned", async () => {
    expect(await across([config()], [], [usesConfig()], { spec: { syncPolicy: {} } })).toEqual([
      "warning ConfigMap shop/settings: is left behind without being pruned, but Deployment shop/web (application web) still uses it; it stays in the cluster for now, and a new cluster would lack it",
    ]);
  });

  test("takes the Secret that it makes with it", async () => {
    expect(await across([externalSecret()], [], [usesLogin()])).toEqual([
      "error ExternalSecret shop/login: is removed, and so Git no longer makes Secret shop/login, but Deployment shop/web (application web) still uses it",
    ]);
    expect(
      await across([externalSecret()], [externalSecret({ target: { name: "other" } })], [usesLogin()]),
    ).toEqual([
      "error ExternalSecret shop/login: no longer makes Secret shop/login, but Deployment shop/web (application web) still uses it",
    ]);
    expect(await across([sealedSecret()], [], [usesLogin()])).toEqual([
      expect.stringMatching(/^error SealedSecret/),
    ]);
    expect(await across([certificate], [], [usesLogin()])).toEqual([
      expect.stringMatching(/^warning Certificate .* the Secret stays in the cluster for now/),
    ]);
    const everywhere = clusterObject("external-secrets.io/v1", "ClusterExternalSecret", "login", {
      spec: { externalSecretSpec: externalSecret().spec },
    });
    expect(await across([everywhere], [], [usesLogin()])).toEqual([
      expect.stringMatching(/^error ClusterExternalSecret login: .* makes Secret login, but Deployment/),
    ]);
  });
});

describe("a Service that goes while a text has its DNS name", () => {
  const env = (value, name = "TARGET", metadata = {}) =>
    job({ container: { env: [{ name, value }] }, metadata });
  const far = (value, name = "TARGET") => env(value, name, { namespace: "edge" });

  test.each([
    ["the full name", far("web.shop.svc.cluster.local")],
    ["a URL with a password", far("postgres://me:hunter2@web.shop.svc/orders")],
    ["one pod's name", far("web-0.web.shop.svc.cluster.local.:80")],
    ["a URL with the namespace", far("http://web.shop/api")],
    ["a short name in a URL", env("redis://:hunter2@web")],
    ["a short name with its port", env("a:1,web:80")],
    ["a variable for a host", env("web", "DB_HOST")],
    ["an argument", job({ container: { args: ["--upstream=web.shop.svc:80"] } })],
    ["a command", job({ container: { command: ["sh", "-c", "curl http://web/ready"] } })],
    ["a ConfigMap", config({ "a.conf": "# Upstream\nserver web.shop.svc.cluster.local;\n" })],
  ])("is a warning that quotes nothing: %s", async (_, user) => {
    const { namespace, name } = user.metadata;
    expect(await across([service()], [service({}, { name: "api" })], [user])).toEqual([
      `warning Service shop/web: is removed, but ${user.kind} ${namespace}/${name} (application web) still uses it by its DNS name`,
    ]);
  });

  test.each([
    ["another Service", env("my-web.shop.svc.cluster.local")],
    ["another namespace", env("web.shop2.svc")],
    ["a short name in another namespace", far("http://web:80")],
    ["a public host", env("https://web.shop.example.test")],
    ["a word", env("web")],
    ["an image", env("web:7")],
    ["a path", env("https://example.test/web:80")],
    ["a user", env("postgres://web:80@db/orders")],
    ["a comment", config({ "a.conf": "  # server web.shop.svc;" })],
    ["an exception to a proxy", env("web.shop.svc", "NO_PROXY")],
  ])("is no finding for %s", async (_, user) => {
    expect(await across([service()], [], [user])).toEqual([]);
  });

  test("is no finding if an alias keeps the name", async () => {
    const alias = service({ type: "ExternalName", externalName: "a.test" });
    expect(await across([service()], [], [alias, env("web.shop.svc")])).toEqual([]);
  });

  test("is one finding with its other users", async () => {
    expect(await across([service()], [], [ingress({ number: 80 }), env("web.shop.svc")])).toEqual([
      "error Service shop/web: is removed, but Ingress shop/front, Job shop/task (application web) still use it, some by its DNS name",
    ]);
  });
});

describe("a reference that led to an object of Git, and now leads to none", () => {
  const moved = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace: "new" } });
  const named = (name) => config(undefined, { name });
  const reads = (...names) =>
    workload({ container: { envFrom: names.map((name) => ({ configMapRef: { name } })) } });
  const readsSecret = (name) => workload({ container: { envFrom: [{ secretRef: { name } }] } });
  const mounts = (secretName) => workload(mounted({ secret: { secretName } }));
  const second = job(mounted({ configMap: { name: "settings" } }));

  test("is one finding for the users that move without the object", async () => {
    const users = [usesConfig(), second];
    expect(await findings([config(), ...users], [config(), ...users.map(moved)])).toEqual([
      expect.stringMatching(
        /^error \w+ new\/\w+: uses ConfigMap new\/settings, which Git does not hold, in place of ConfigMap shop\/settings; so does \w+ new/,
      ),
    ]);
  });

  test("names the new object that nothing uses", async () => {
    const plan = await assessed([config(), usesConfig()], [named("app-config"), reads("app-cfg")]);
    expect(plan.findings).toMatchObject([
      {
        severity: "error",
        object: { kind: "Deployment" },
        message:
          "uses ConfigMap shop/app-cfg, which Git does not hold, in place of ConfigMap shop/settings; nothing uses the new ConfigMap shop/app-config",
      },
    ]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["the old object goes", "warning", [config(), usesConfig()], [reads("made-by-hand")]],
    ["the old object loses its last user", "warning", [config(), usesConfig()], [config(), reads("setings")]],
    ["a Secret is now made by hand", "info", [login(), readsSecret("login")], [readsSecret("made-by-hand")]],
    ["a Secret stays behind", "warning", [login(), usesLogin()], [login(), moved(usesLogin())]],
    ["a maker's Secret is mistyped", "warning", [login(), usesLogin()], [externalSecret({ target: { name: "auth" } }), readsSecret("atuh")]],
    ["an Ingress moves without its Service", "error", [service(), ingress({ number: 80 })], [service(), moved(ingress({ number: 80 }))]],
    ["the user is renamed too", "error", [config(), usesConfig()], [named("app"), { ...reads("ap"), metadata: { name: "app", namespace: "shop" } }]],
    ["another reference is renamed rightly", "error", [named("a"), named("b"), reads("a", "b")], [named("c"), named("d"), reads("c", "e")]],
    ["an operator may make it", "info", [config(), usesConfig()], [reads("main-config"), object("db.example.test/v1", "Server", "main")]],
  ])("is found if %s", async (_, severity, before, after) => {
    expect(await findings(before, after)).toEqual([expect.stringMatching(`^${severity} .* which Git does not hold`)]);
  });

  const reflected = login(undefined, {
    annotations: { "reflector.v1.k8s.emberstack.com/reflection-auto-enabled": "true" },
  });

  // biome-ignore format: one case to a line
  test.each([
    ["both move", [config(), usesConfig()], [config(), usesConfig()].map(moved)],
    ["Git never held the old object", [KEEP, usesLogin()], [KEEP, moved(usesLogin())]],
    ["the object is copied there", [reflected, usesLogin()], [reflected, moved(usesLogin())]],
    ["it is optional", [config(), usesConfig()], [usesConfig({ name: "other", optional: true })]],
    ["it is a placeholder", [login(), usesLogin()], [mounts("<name>")]],
    ["others still use the old object", [config(), usesConfig(), second], [config(), reads("made-by-hand"), second]],
    ["it is added beside one that is renamed", [named("a"), reads("a")], [named("b"), reads("made-by-hand", "b")]],
    ["Kubernetes has the class", [clusterObject("scheduling.k8s.io/v1", "PriorityClass", "high", { value: 1 }), workload({ pod: { priorityClassName: "high" } })], [workload({ pod: { priorityClassName: "system-node-critical" } })]],
  ])("is no finding if %s", async (_, before, after) => {
    expect(await findings(before, after)).toEqual([]);
  });

  test("never quotes a Secret's value", async () => {
    const password = "zx81kq0lm3tt7yw2";
    expect(await findings([login(), usesLogin()], [login({ password }), mounts(password)])).toEqual([
      expect.stringContaining("uses Secret shop/(secret)"),
    ]);
  });
});

describe("a key or a port that goes", () => {
  const settings = (source, mount = {}) =>
    workload(mounted({ configMap: { name: "settings", ...source } }, mount));
  const onlyB = config({ b: "2" });

  // biome-ignore format: one case to a line
  test.each([
    ["env", "error", "loses the key a", config(), onlyB, usesKey("a")],
    ["a Secret", "error", "loses the key a", login(), login({ b: "second-value" }), usesLogin()],
    ["the last key", "error", "loses the key a", config({ a: "1" }), config({}), usesKey("a")],
    ["items", "error", "loses the key a", config(), onlyB, settings({ items: [{ key: "a", path: "x" }] })],
    ["subPath", "error", "loses the key a", config(), onlyB, settings({}, { subPath: "a" })],
    ["a SealedSecret", "error", "no longer gives Secret shop/login the key a", sealedSecret(), sealedSecret({ b: "AgA2" }), usesLogin()],
    ["an ExternalSecret's template", "error", "no longer gives Secret shop/login the key a", externalSecret(), externalSecret({ target: { template: { data: { url: "{{ .a }}" } } } }), usesLogin()],
    ["a maker that lacks it", "error", "is replaced by something without the key c", login({ c: "third-value" }), externalSecret(), usesLogin("c")],
    ["a port's number", "error", "loses the port 80", service(), service({ ports: [{ name: "http", port: 81 }] }), ingress({ number: 80 })],
    ["a port's name", "error", "loses the port http", service(), service({ ports: [{ name: "web", port: 80 }] }), ingress({ name: "http" })],
    ["a route", "error", "loses the port 80", service(), service({ ports: [{ port: 81 }] }), route({ namespace: "shop" })],
    ["a webhook's default port", "error", "loses the port 443", service({ ports: [{ port: 443 }] }), service(), webhook("Fail")],
    ["an OpenShift Route", "error", "loses the target port 8080", targeting(8080), targeting(9090), openShiftRoute(8080)],
    ["a named targetPort", "error", "loses the port http", listening(["http", 8080]), listening(["web", 8080]), targeting("http")],
    ["a renumbered targetPort", "warning", "loses the port 8080", listening(["http", 8080]), listening(["http", 9090]), targeting(8080)],
    ["a ServiceMonitor", "warning", "loses the port http", labelled(), labelled([{ name: "web", port: 80 }]), monitor("http")],
    ["a PodMonitor", "warning", "loses the port http", listening(["http", 8080]), listening(), object("monitoring.coreos.com/v1", "PodMonitor", "web", { spec: { selector: { matchLabels: { app: "web" } }, podMetricsEndpoints: [{ port: "http" }] } })],
  ])("is found: %s", async (_, severity, loss, old, next, user) => {
    const line = new RegExp(`^${severity} ${old.kind} \\S+: ${loss}, but ${user.kind} .* still uses it$`);
    expect(await across([old], [next], [user])).toEqual([expect.stringMatching(line)]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["another key is read", config(), onlyB, usesKey("b")],
    ["the key is optional", config(), onlyB, usesKey("a", { optional: true })],
    ["all keys are read", config(), onlyB, usesConfig()],
    ["the whole volume is mounted", config(), onlyB, settings({})],
    ["the subPath is an item's path", config(), onlyB, settings({ items: [{ key: "b", path: "a" }] }, { subPath: "a" })],
    ["it moves to binaryData", config(), { ...onlyB, binaryData: { a: "MQ==" } }, usesKey("a")],
    ["it was missing before", config(), onlyB, usesKey("c")],
    ["the maker's keys are not known", login({ c: "third-value" }), externalSecret({ dataFrom: [{ extract: { key: "all" } }] }), usesLogin("c")],
    ["the Service becomes an alias", service(), service({ type: "ExternalName", externalName: "a.test", ports: [] }), ingress({ number: 80 })],
    ["the port keeps its name", listening(["http", 8080]), listening(["http", 9090]), targeting("http")],
    ["a number is only no longer declared", listening(["http", 8080]), listening(), targeting(8080)],
  ])("is no finding if %s", async (_, old, next, user) => {
    expect(await across([old], [next], [user])).toEqual([]);
  });

  test("several keys are one finding", async () => {
    const other = job(variable({ configMapKeyRef: { name: "settings", key: "b" } }));
    expect(await across([config()], [config({ c: "3" })], [usesKey("a"), other])).toEqual([
      "error ConfigMap shop/settings: loses the keys a and b, but Deployment shop/web, Job shop/task (application web) still use them",
    ]);
  });

  test("a key that leaves stringData stays in the cluster", async () => {
    const plain = (stringData) => object("v1", "Secret", "login", { stringData });
    const old = plain({ a: "first-value", b: "second-value" });
    for (const b of ["second-value", "third-value"])
      expect(await across([old], [plain({ b })], [usesLogin()])).toEqual([
        expect.stringMatching(
          /^warning Secret shop\/login: loses the key a, .* stays in the cluster for now/,
        ),
      ]);
  });

  test("a port that is renamed on both sides is no finding", async () => {
    expect(
      await findings(
        [listening(["http", 8080]), targeting("http")],
        [listening(["web", 8080]), targeting("web")],
      ),
    ).toEqual([]);
  });
});

describe("a new or edited reference", () => {
  const edited = (target, old, next) =>
    findings({ base: [target], web: [KEEP, ...old] }, { base: [target], web: [KEEP, next] });

  test("to a key that Git's object lacks is a finding", async () => {
    const line =
      "error Deployment shop/web: uses the key c, which ConfigMap shop/settings (application base) does not have";
    expect(await edited(config(), [usesKey("a")], usesKey("c"))).toEqual([line]);
    expect(await edited(config(), [], usesKey("c"))).toEqual([line]);
    expect(await edited(config(), [usesKey("c", { optional: true })], usesKey("c"))).toEqual([line]);
  });

  test("to a port that Git's object lacks is a finding", async () => {
    expect(await edited(service(), [ingress({ number: 80 })], ingress({ number: 8080 }))).toEqual([
      "error Ingress shop/front: uses the port 8080, which Service shop/web (application base) does not have",
    ]);
    expect(await edited(listening(["http", 8080]), [targeting("http")], targeting("htp"))).toEqual([
      "error Service shop/web: uses the port htp, which Deployment shop/web (application base) does not have",
    ]);
    expect(await edited(labelled(), [], monitor("metrics"))).toEqual([
      expect.stringMatching(/^warning ServiceMonitor/),
    ]);
  });

  test("to a generated ConfigMap that loses the key is a finding", async () => {
    const side = (name, data) => [config(data, { name }), usesKey("a", { name })];
    expect(
      await findings(side("settings-2b4c5d6f7g", { a: "1" }), side("settings-8h9k2m4t5b", { b: "1" })),
    ).toEqual([expect.stringMatching(/^error Deployment shop\/web: uses the key a/)]);
    expect(
      await findings(side("settings-2b4c5d6f7g", { b: "1" }), side("settings-8h9k2m4t5b", { b: "2" })),
    ).toEqual([]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["Git never held the object", login(), usesKey("c")],
    ["a program fills the object", config({}), usesKey("c")],
    ["a controller adds keys", config(undefined, { labels: { "config.openshift.io/inject-trusted-cabundle": "true" } }), usesKey("c")],
    ["the port is an action", service(), ingress({ name: "use-annotation" })],
    ["a mesh adds the port", listening(), targeting("http-envoy-prom")],
    ["a number is not declared", listening(), targeting(8080)],
  ])("is no finding if %s", async (_, target, user) => {
    expect(await edited(target, [], user)).toEqual([]);
  });

  test("is no finding if the base has the same fault", async () => {
    expect(
      await edited(
        config(),
        [usesKey("c")],
        workload({
          ...variable({ configMapKeyRef: { name: "settings", key: "c" } }),
          metadata: { name: "new" },
        }),
      ),
    ).toEqual([]);
    expect(
      await edited(listening(), [targeting("http")], service({ ports: [{ port: 81, targetPort: "http" }] })),
    ).toEqual([]);
  });

  test("never quotes a Secret's value", async () => {
    const value = "Zx81kq0Lm3Tt7Yw2";
    const lines = await findings([config()], [config(), login({ password: value }), usesKey(value)]);
    expect(lines).toEqual([expect.stringContaining("uses the key (secret)")]);
  });
});

function crd(served, more = {}) {
  const schema = { openAPIV3Schema: { type: "object" } };
  const versions = ["v1", "v2"].map((name) => ({
    name,
    served: served.includes(name),
    storage: name === "v2",
    schema,
  }));
  return clusterObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.test", {
    spec: {
      group: "example.test",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions,
      ...more,
    },
  });
}

describe("a CRD", () => {
  const widget = (version) => object(`example.test/${version}`, "Widget", "one");

  test("that leaves Git is a warning while objects of its kind remain", async () => {
    expect(await across([crd(["v1"])], [], [widget("v1")])).toEqual([
      expect.stringMatching(
        /^warning CustomResourceDefinition widgets.example.test: is left behind .* Widget shop\/one/,
      ),
    ]);
    expect(await across([crd(["v1"])], [], [config()])).toEqual([]);
  });

  test("that stops serving a version is an error for the objects of that version", async () => {
    expect(await across([crd(["v1", "v2"])], [crd(["v2"])], [widget("v1")])).toEqual([
      "error CustomResourceDefinition widgets.example.test: loses the version v1, but Widget shop/one (application web) still uses it",
    ]);
    expect(await across([crd(["v1", "v2"])], [crd(["v2"])], [widget("v2")])).toEqual([]);
  });

  test("that another application has too is no finding", async () => {
    expect(await across([crd(["v1"])], [], [crd(["v1"]), widget("v1")])).toEqual([]);
  });
});

/** Copies of a value, each with one wrong part. */
function* spoilt(value) {
  for (const [key, child] of typeof value === "object" && value !== null ? Object.entries(value) : [])
    for (const other of [null, 7, [null], { toString: 1 }, ...spoilt(child)])
      yield Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: other });
}

test("a field of the wrong type is passed over", async () => {
  const reader = mounted(
    { configMap: { name: "settings", items: [{ key: "a", path: "a" }] } },
    { subPath: "a" },
  );
  reader.container.ports = [{ name: "http", containerPort: 80 }];
  const samples = [
    config(),
    workload(reader),
    { ...labelled(), spec: targeting("http").spec },
    route({}, "shop"),
    webhook("Fail"),
    externalSecret(),
    sealedSecret(),
    openShiftRoute(80),
    monitor("http"),
    crd(["v1"]),
  ];
  const kindOf = createCatalog([]);
  const before = samples.map((manifest) => ({ manifest, kind: kindOf(manifest) }));
  const codes = new Set();
  for (const old of before) {
    const { apiVersion, kind, metadata, ...fields } = old.manifest;
    for (const variant of spoilt(fields)) {
      const next = { ...old, manifest: { ...variant, apiVersion, kind, metadata } };
      const after = before.map((each) => (each === old ? next : each));
      const changes = [{ steps: ["data", "a"] }, { steps: ["spec", "template", "spec", "image"] }];
      const within = (objects, scope) => objects.filter(({ manifest }) => isInScope(manifest, scope));
      const cluster = {
        changes: [{ resource: { ...referenceTo(old.manifest), action: "update", changes }, old, next }],
        read: async (scope) => ({ before: within(before, scope), after: within(after, scope), unknown: [] }),
      };
      for (const check of [brokenReferences, servicesWithoutPods, effectsOn])
        for (const { code, type } of await check(cluster)) codes.add(code ?? type);
    }
  }
  expect([...codes].sort()).toEqual([
    "broken-reference",
    "image",
    "no-restart",
    "restart",
    "service-without-pods",
  ]);
});
