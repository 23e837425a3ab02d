import { expect, test } from "vitest";
import { assessed } from "../../../support/checks.ts";
import { config, job, object, service, workload } from "../../../support/references.ts";

const findings = async (before, after, options = {}) =>
  (await assessed(before, after, options)).brief("service-without-pods");

const front = service({ selector: { app: "web", tier: "front" } });
const pods = (tier, kind = "Deployment", more = {}) => workload({ labels: { tier }, ...more }, kind);
const selecting = (selector) => service({ selector });
const server = (name, spec = {}) => object("db.example.test/v1", "Server", name, { spec });

test("a changed selector", async () => {
  expect(await findings([service(), workload()], [selecting({ app: "wbe" }), workload()])).toEqual([
    "error Service shop/web: selects no pods with its new selector app=wbe; it selected those of Deployment shop/web (application shop)",
  ]);
});

test("changed labels in another application are the cause", async () => {
  const plan = await assessed(
    { edge: [front], web: [pods("front")] },
    { edge: [front], web: [pods("back")] },
  );
  expect(plan.findings).toMatchObject([
    {
      severity: "error",
      object: { kind: "Service", name: "web" },
      application: "argocd/web",
      file: "web/app.yaml",
      message:
        "selects no pods, since those of Deployment shop/web (application web) lose the label tier=front",
    },
  ]);
});

test("a removed workload, which is a warning while it is not pruned", async () => {
  expect(await findings([service(), workload()], [service()])).toEqual([
    "error Service shop/web: selects no pods, since Deployment shop/web (application shop) is removed",
  ]);
  expect(await findings([service(), workload()], [service()], { spec: { syncPolicy: {} } })).toEqual([
    expect.stringMatching(/^warning .* is left behind without being pruned$/),
  ]);
});

const endpoints = object(
  "discovery.k8s.io/v1",
  "EndpointSlice",
  "web-1",
  { addressType: "IPv4", endpoints: [] },
  { labels: { "kubernetes.io/service-name": "web" } },
);
const monitor = object("monitoring.coreos.com/v1", "ServiceMonitor", "web");

// biome-ignore format: one case to a line
test.each([
  ["a Rollout's labels change", "error", [front, pods("front", "Rollout")], [front, pods("back", "Rollout")]],
  ["only a Job keeps the labels", "error", [service(), workload(), job()], [service(), job()]],
  ["the workload moves to another namespace", "error", [service(), workload()], [service(), workload({ metadata: { namespace: "other" } })]],
  ["a custom resource that makes no pods arrives", "error", [service(), workload()], [service(), monitor]],
  ["a certificate of its name arrives", "error", [service(), workload()], [service(), object("networking.gke.io/v1", "ManagedCertificate", "web")]],
  ["the selector gains a label", "error", [service(), workload()], [front, workload()]],
  ["the selector is mistyped beside a new custom resource", "error", [service(), workload()], [selecting({ app: "wbe" }), workload(), server("main")]],
  ["the selector goes", "warning", [service(), workload()], [selecting(null), workload()]],
])("a finding if %s", async (_, severity, before, after) => {
  expect(await findings(before, after)).toEqual([expect.stringMatching(`^${severity} Service shop/web`)]);
});

// biome-ignore format: one case to a line
test.each([
  ["both sides change", [front, pods("front")], [selecting({ tier: "back" }), pods("back")]],
  ["the Service goes too", [config(), service(), workload()], [config()]],
  ["another workload remains", [service(), workload(), workload({ metadata: { name: "second" } })], [service(), workload()]],
  ["the workload is renamed", [service(), workload()], [service(), workload({ metadata: { name: "second" } })]],
  ["the workload becomes a Rollout", [service(), workload()], [service(), workload({}, "Rollout")]],
  ["it now selects by an operator's own label", [service(), workload(), server("main")], [selecting({ "example.test/server": "main" }), server("main")]],
  ["it never selected a template", [selecting({ app: "a" }), workload()], [selecting({ app: "b" }), workload()]],
  ["it is new", [workload()], [selecting({ app: "operated" }), workload()]],
  ["it picks one pod of a StatefulSet", [service(), workload({}, "StatefulSet")], [selecting({ "statefulset.kubernetes.io/pod-name": "web-0" }), workload({}, "StatefulSet")]],
  ["the pods elect a leader", [service(), workload()], [selecting({ app: "web", role: "master" }), workload()]],
  ["a Rollout adds the label", [service(), workload({}, "Rollout")], [front, workload({ spec: { strategy: { canary: { stableMetadata: { labels: { tier: "front" } } } } } }, "Rollout")]],
  ["it becomes an alias", [service(), workload()], [service({ type: "ExternalName", externalName: "a.test" })]],
  ["Git lists its endpoints", [service(), workload()], [selecting(null), endpoints]],
  ["the workload moves to another application", { a: [service(), workload()], b: [config()] }, { a: [service()], b: [config(), workload()] }],
])("no finding if %s", async (_, before, after) => {
  expect(await findings(before, after)).toEqual([]);
});

// biome-ignore format: one case to a line
test.each([
  ["a custom resource arrives as the workload goes", [service(), workload()], [service(), server("main")]],
  ["the selector has the name of a custom resource", [service(), workload(), server("main")], [selecting({ instance: "main" }), server("main")]],
])("a warning that names the possible maker if %s", async (_, before, after) => {
  expect(await findings(before, after)).toEqual([
    expect.stringMatching(/^warning .*; Git does not tell whether Server shop\/main \(application shop\) makes such pods$/),
  ]);
});
