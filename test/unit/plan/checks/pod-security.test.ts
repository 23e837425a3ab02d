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

  test("a control that the base breaks too is left out", async () => {
    expect(await under({ enforce: "restricted" }, [deployment()], [deployment({ image: "web:2" })])).toEqual(
      [],
    );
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
  const adding = (...add) => deployment({ container: { securityContext: { capabilities: { add } } } });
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
