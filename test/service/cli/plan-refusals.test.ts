import { expect, test } from "vitest";
import { configMap, deployment } from "../../support/fixtures.ts";
import { AUTOMATED, app, inNamespace, parent, startPlanning } from "../../support/plan.ts";

const FLEET = { "shop.yaml": app("shop", AUTOMATED), "shop/a.yaml": configMap("a") };
const custom = (apiVersion, kind, spec = {}) => ({ apiVersion, kind, metadata: { name: "x" }, spec });
const OLD_BUDGET = custom("policy/v1beta1", "PodDisruptionBudget", { minAvailable: 1 });
const WIDGET = custom("example.com/v1", "Widget", { size: 1 });

const running = (version) => ({
  "cluster.yaml": {
    apiVersion: "v1",
    kind: "Secret",
    metadata: {
      name: "here",
      namespace: "argocd",
      labels: { "argocd.argoproj.io/secret-type": "cluster" },
      annotations: { "driftgate.io/kube-version": version },
    },
    stringData: { name: "in-cluster", server: "https://kubernetes.default.svc" },
  },
});

const movedTo = (namespace, more = AUTOMATED) => ({
  "shop.yaml": app("shop", { ...more, destination: { name: "in-cluster", namespace } }),
});

async function shopAfter(files, change, ...args) {
  const { plan, stderr } = await (await startPlanning({ ...FLEET, ...files })).plan(change, ...args);
  expect(plan, stderr).toBeDefined();
  return plan.applications.find(({ name }) => name === "shop");
}

const linesOf = ({ resources }, wanted) =>
  resources
    .filter(({ kind }) => kind === wanted)
    .map(({ action, namespace }) => `${action} ${namespace}`)
    .sort();

test("a request above its limit fails the application", async () => {
  const web = (memory) =>
    deployment({ container: { resources: { requests: { memory }, limits: { memory: "1Gi" } } } });
  expect(await shopAfter({ "shop/web.yaml": web("1Gi") }, { "shop/web.yaml": web("2Gi") })).toMatchObject({
    outcome: "failed",
    code: "invalid-object",
    message: expect.stringContaining("resources.requests.memory must not be above its limit"),
  });
});

test("a removed API fails the application under the assumed version", async () => {
  expect(await shopAfter({}, { "shop/b.yaml": OLD_BUDGET })).toMatchObject({
    code: "invalid-object",
    message: expect.stringMatching(/shop\/b.yaml: .* removed in 1.25; use policy\/v1 .* is assumed/),
  });
});

test("the cluster's own version decides which APIs there are", async () => {
  const clusters = ["--clusters", "cluster.yaml"];
  const old = await shopAfter(running("1.20"), { "shop/b.yaml": OLD_BUDGET }, ...clusters);
  expect(linesOf(old, "PodDisruptionBudget")).toEqual(["create shop"]);
  const early = await shopAfter(
    running("1.20"),
    { "shop/b.yaml": { ...OLD_BUDGET, apiVersion: "policy/v1" } },
    ...clusters,
  );
  expect(early.message).toMatch(/1.20 does not serve .* it comes with 1.21; use policy\/v1beta1$/);
});

test("an object in a removed API can be moved to a served one, or deleted", async () => {
  const files = { "shop/b.yaml": OLD_BUDGET };
  const moved = await shopAfter(files, { "shop/b.yaml": { ...OLD_BUDGET, apiVersion: "policy/v1" } });
  expect(linesOf(moved, "PodDisruptionBudget")).toEqual(["update shop"]);
  expect(linesOf(await shopAfter(files, { "shop/b.yaml": null }), "PodDisruptionBudget")).toEqual([
    "delete shop",
  ]);
});

test("an unchanged object in a removed API makes the sync of another change fail", async () => {
  const shop = await shopAfter({ "shop/b.yaml": OLD_BUDGET }, { "shop/c.yaml": configMap("c") });
  expect(shop.resources.find(({ kind }) => kind === OLD_BUDGET.kind).refusal).toContain("removed in 1.25");
});

test("Argo CD's own kinds have schemas", async () => {
  const files = {
    "top.yaml": parent("top", "apps"),
    "apps/shop.yaml": app("shop"),
    "shop/a.yaml": configMap("a"),
  };
  const { plan, brief } = await (await startPlanning(files)).plan({
    "apps/shop.yaml": app("shop", { newInSomeRelease: true }),
  });
  expect(brief.top).toEqual(["update Application shop"]);
  expect(JSON.stringify(plan)).not.toMatch(/no schema|not in the schema/);
});

test.each([
  { kind: "ClusterIssuer", want: [] },
  { kind: "Issuer", want: ["create security", "delete shop"] },
])("another destination namespace does $want to a well-known $kind", async ({ kind, want }) => {
  const shop = await shopAfter({ "shop/b.yaml": custom("cert-manager.io/v1", kind) }, movedTo("security"));
  expect(linesOf(shop, kind)).toEqual(want);
});

test.each([
  { name: "the destination's", change: movedTo("other"), action: "may-replace", fate: "is pruned" },
  {
    name: "the manifest's",
    change: { "shop/b.yaml": inNamespace("other", WIDGET) },
    action: "may-replace",
    fate: "is pruned",
  },
  { name: "an unpruned", change: movedTo("other", {}), action: "update", fate: "stays" },
])("a change of $name namespace deletes no object of an unknown scope", async ({ change, action, fate }) => {
  const shop = await shopAfter({ "shop/b.yaml": WIDGET }, change);
  const widgets = shop.resources.filter(({ kind }) => kind === "Widget");
  expect(widgets).toMatchObject([
    { action, changes: [{ path: "metadata.namespace", old: "shop", new: "other" }] },
  ]);
  expect(widgets[0].warnings.at(-1)).toMatch(new RegExp(`^the scope of Widget is not known.* ${fate}$`));
});

test("an object of an unknown scope may go with its old Namespace, even with Prune=false", async () => {
  const kept = {
    ...WIDGET,
    metadata: { name: "x", annotations: { "argocd.argoproj.io/sync-options": "Prune=false" } },
  };
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
  const shop = await shopAfter(
    { "shop/b.yaml": kept, "shop/n.yaml": namespace },
    { ...movedTo("other"), "shop/n.yaml": null },
  );
  expect(linesOf(shop, "Widget")).toEqual(["may-replace other"]);
});

test("a CRD that shows a kind to be cluster-scoped leaves only the real change to its object", async () => {
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true }],
    },
  };
  const shop = await shopAfter(
    { "shop/b.yaml": WIDGET },
    { "shop/crd.yaml": crd, "shop/b.yaml": { ...WIDGET, spec: { size: 2 } } },
  );
  expect(shop.resources.filter(({ kind }) => kind === "Widget")).toMatchObject([
    { action: "update", namespace: "", changes: [{ path: "spec.size" }] },
  ]);
});

test("an object of an unknown scope that leaves one of two namespaces is deleted", async () => {
  const files = { "shop/b.yaml": WIDGET, "shop/c.yaml": inNamespace("other", WIDGET) };
  const shop = await shopAfter(files, { "shop/c.yaml": inNamespace("third", WIDGET) });
  expect(linesOf(shop, "Widget")).toEqual(["create third", "delete other"]);
});
