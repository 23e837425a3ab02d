import { describe, expect, test } from "vitest";
import { assessed } from "../../../support/checks.ts";
import { deployment } from "../../../support/fixtures.ts";

const namespace = (labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: {
    name: "shop",
    labels: Object.fromEntries(
      Object.entries(labels).map(([name, value]) => [`pod-security.kubernetes.io/${name}`, value]),
    ),
  },
});
const privileged = { container: { securityContext: { privileged: true } } };
const mounting = (path, more = {}) =>
  deployment({ pod: { volumes: [{ name: "host", hostPath: { path } }] }, ...more });
const route = {
  apiVersion: "route.openshift.io/v1",
  kind: "Route",
  metadata: { name: "web", namespace: "other" },
};

describe("pod-security", () => {
  const under = async (labels, old, next, options = {}) =>
    (
      await assessed(
        { platform: [namespace(labels)], shop: old },
        { platform: [namespace(labels)], shop: next },
        options,
      )
    ).brief("pod-security");

  test("a Namespace of another application refuses the pods of a changed workload", async () => {
    expect(await under({ enforce: "baseline" }, [deployment()], [deployment(privileged)])).toEqual([
      "error Deployment shop/web: cannot start pods, since they break the baseline standard, which Namespace shop enforces: privileged: true (in web)",
    ]);
  });

  test.each([
    { labels: { warn: "baseline", audit: "baseline" }, want: ["warning"] },
    { labels: { audit: "baseline" }, want: ["info"] },
    { labels: { enforce: "privileged" }, want: [] },
    { labels: {}, want: [] },
  ])("the strongest mode of $labels decides", async ({ labels, want }) => {
    const lines = await under(labels, [deployment()], [deployment(privileged)]);
    expect(lines.map((line) => line.split(" ")[0])).toEqual(want);
  });

  const ENFORCED = { enforce: "baseline" };
  const unsafe = (fields = {}, spec = {}) => {
    const written = deployment({ ...privileged, ...fields });
    return { ...written, spec: { ...written.spec, ...spec } };
  };

  test.each([
    ["a new image", unsafe({ image: "web:2" })],
    ["more replicas", unsafe({ replicas: 9 })],
  ])("%s starts pods that are refused, though the base broke the standard too", async (_, next) => {
    expect(await under(ENFORCED, [unsafe()], [next])).toEqual([
      "error Deployment shop/web: cannot start the pods that this change asks for, since its template already breaks the baseline standard, which Namespace shop enforces: privileged: true (in web)",
    ]);
    expect(await under({ warn: "baseline" }, [unsafe()], [next])).toEqual([]);
  });

  test.each([
    ["fewer replicas", unsafe({ replicas: 1 })],
    ["a label of the workload", unsafe({ metadata: { labels: { a: "b" } } })],
    ["a new image without replicas", unsafe({ image: "web:2", replicas: 0 })],
    ["a new image while paused", unsafe({ image: "web:2" }, { paused: true })],
  ])("%s starts no pods, so what the base broke is left out", async (_, next) => {
    expect(await under(ENFORCED, [unsafe()], [next])).toEqual([]);
  });

  test("what is unset is named with the value that it needs", async () => {
    expect(await under({ enforce: "restricted" }, [], [deployment()])).toEqual([
      expect.stringContaining(
        "capabilities.drop must include ALL, seccompProfile.type must be RuntimeDefault or Localhost, allowPrivilegeEscalation must be false, runAsNonRoot must be true (in web)",
      ),
    ]);
  });

  test("a webhook in Git may fill in what is unset", async () => {
    const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }];
    const webhook = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "defaults" },
      webhooks: [{ name: "a.example.test", rules }],
    };
    const to = (next) => under({ enforce: "restricted" }, [webhook, deployment()], [webhook, next]);
    expect(await to(deployment({ image: "web:2" }))).toEqual([
      expect.stringMatching(/^warning .*, unless MutatingWebhookConfiguration defaults mends them first: /),
    ]);
    expect(await to(unsafe())).toEqual([expect.stringMatching(/^error /)]);
  });

  const after = async (platform, syncPolicy) =>
    (
      await assessed(
        { platform: [route, namespace(ENFORCED)], shop: [deployment()] },
        { platform: [route, ...platform], shop: [unsafe()] },
        { spec: { syncPolicy } },
      )
    ).brief("pod-security");

  test.each([[[]], [["CreateNamespace=true"]]])(
    "an unpruned Namespace still enforces, under %j",
    async (syncOptions) => {
      expect(await after([], { automated: {}, syncOptions })).toEqual([
        expect.stringMatching(/^error Deployment/),
      ]);
    },
  );

  test("a looser Namespace that is synced by hand must be synced first", async () => {
    expect(await after([namespace()], { automated: {} })).toEqual([]);
    expect(await after([namespace()], {})).toEqual([
      "warning Deployment shop/web: cannot start pods, since they break the baseline standard, which Namespace shop enforces, until somebody syncs argocd/platform: privileged: true (in web)",
    ]);
  });

  test("the standard is never newer than the cluster", async () => {
    const probed = deployment({ container: { livenessProbe: { tcpSocket: { host: "node", port: 80 } } } });
    const on = (kubeVersion) =>
      under({ enforce: "baseline", "enforce-version": "v1.34" }, [], [probed], { kubeVersion });
    expect(await on("1.33.2")).toEqual([]);
    expect(await on("1.34.0")).toEqual([expect.stringContaining("a host in livenessProbe")]);
  });

  test("the labels of managedNamespaceMetadata count", async () => {
    const { labels } = namespace({ enforce: "baseline" }).metadata;
    const syncPolicy = {
      automated: {},
      syncOptions: ["CreateNamespace=true"],
      managedNamespaceMetadata: { labels },
    };
    const { brief } = await assessed([deployment()], [deployment(privileged)], { spec: { syncPolicy } });
    expect(brief("pod-security")).toEqual([expect.stringMatching(/^error Deployment/)]);
  });

  test("on OpenShift, only explicit settings count", async () => {
    const labels = { enforce: "restricted" };
    expect(await under(labels, [], [deployment()])).toHaveLength(1);
    expect(await under(labels, [route], [route, deployment()])).toEqual([]);
    expect(await under(labels, [route, deployment()], [route, deployment({ image: "web:2" })])).toEqual([]);
    expect(await under(labels, [route], [route, deployment(privileged)])).toEqual([
      expect.stringMatching(/enforces: privileged: true \(in web\)$/),
    ]);
  });

  test("a stricter Namespace names the unchanged workloads that break its standard", async () => {
    const shop = [mounting("/var/log"), deployment({ metadata: { name: "fine" } })];
    const { brief } = await assessed(
      { platform: [namespace()], shop },
      { platform: [namespace({ enforce: "baseline" })], shop },
    );
    expect(brief("pod-security")).toEqual([
      "error Namespace shop: now enforces the baseline standard, so no new pod can start for Deployment shop/web: hostPath /var/log",
    ]);
  });

  test("a workload that changes along with its Namespace is judged by both", async () => {
    const { brief } = await assessed(
      [namespace(), mounting("/a")],
      [namespace({ enforce: "baseline" }), mounting("/a", { image: "web:2" })],
    );
    expect(brief("pod-security")).toEqual([expect.stringMatching(/^error Deployment shop\/web/)]);
  });

  test("a misspelt level refuses the Namespace", async () => {
    expect(
      (await assessed([namespace()], [namespace({ enforce: "Restricted" })])).brief("pod-security"),
    ).toEqual([
      'error Namespace shop: will be refused for its label pod-security.kubernetes.io/enforce: "Restricted"',
    ]);
  });
});

describe("privileged and host-access", () => {
  test("a workload that is renamed on its way to another application gains nothing", async () => {
    const renamed = mounting("/a", { metadata: { name: "site" } });
    expect((await assessed({ shop: [mounting("/a")] }, { site: [renamed] })).brief("host-access")).toEqual(
      [],
    );
  });

  const adding = (...add) => deployment({ container: { securityContext: { capabilities: { add } } } });
  const mounted = (path, readOnly) =>
    mounting(path, { container: { volumeMounts: [{ name: "host", mountPath: "/host", readOnly }] } });
  const sidecar = { name: "agent", image: "agent:1", securityContext: { privileged: true } };
  test.each([
    {
      name: "a privileged container",
      old: deployment(),
      next: deployment(privileged),
      want: "gains privileges: privileged: true (in web)",
    },
    {
      name: "one more capability",
      old: adding("NET_ADMIN"),
      next: adding("NET_ADMIN", "CHOWN", "SYS_ADMIN"),
      want: "gains privileges: capability SYS_ADMIN (in web)",
    },
    {
      name: "a second privileged container",
      old: deployment(privileged),
      next: deployment({ ...privileged, pod: { initContainers: [sidecar] } }),
      want: "gains privileges: privileged: true (in agent)",
    },
    {
      name: "the node's network",
      old: deployment(),
      next: deployment({ pod: { hostNetwork: true } }),
      want: "gains access to its node: hostNetwork: true",
    },
    {
      name: "a wider path",
      old: mounting("/var/log"),
      next: mounting("/var"),
      want: "gains access to its node: hostPath /var",
    },
    {
      name: "a path with the same start",
      old: mounting("/var/log"),
      next: mounting("/var/logs"),
      want: "gains access to its node: hostPath /var/logs",
    },
    {
      name: "a path that becomes writable",
      old: mounted("/", true),
      next: mounted("/", false),
      want: "gains access to its node: writable hostPath /",
    },
    {
      name: "a narrower path that is writable",
      old: mounted("/", true),
      next: mounted("/etc", false),
      want: "gains access to its node: writable hostPath /etc",
    },
    {
      name: "a new writable path",
      old: deployment(),
      next: mounted("/etc", false),
      want: "gains access to its node: hostPath /etc",
    },
    {
      name: "a looser Namespace",
      old: namespace({ enforce: "restricted" }),
      next: namespace(),
      want: "no longer enforces the restricted Pod Security standard",
    },
  ])("$name is a gain", async ({ old, next, want }) => {
    const { findings } = await assessed([old], [next]);
    expect(findings.map(({ message }) => message)).toEqual([want]);
  });

  test.each([
    { name: "a new image", old: deployment(privileged), next: deployment({ ...privileged, image: "web:2" }) },
    { name: "a path that becomes read-only", old: mounted("/", false), next: mounted("/", true) },
    { name: "a narrower writable path", old: mounted("/", false), next: mounted("/etc", false) },
    { name: "a capability that runtimes grant by default", old: deployment(), next: adding("NET_RAW") },
    { name: "a narrower path", old: mounting("/"), next: mounting("/var/log") },
    { name: "a renamed workload", old: mounting("/a"), next: mounting("/a", { metadata: { name: "site" } }) },
    {
      name: "a renamed container",
      old: deployment(privileged),
      next: deployment({ container: { ...privileged.container, name: "site" } }),
    },
    {
      name: "a stricter Namespace",
      old: namespace({ enforce: "baseline" }),
      next: namespace({ enforce: "restricted" }),
    },
  ])("$name is none", async ({ old, next }) => {
    expect((await assessed([old], [next])).brief("privileged", "host-access")).toEqual([]);
  });
});
