import { expect, test } from "vitest";
import { describeObject } from "../../../lib/kube/manifest.ts";
import { configMap, secret, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, parent, startPlanning } from "../../support/plan.ts";
import { budget, clusterObject, object, workload } from "../../support/risky-manifests.ts";

const CLAIM = object("v1", "PersistentVolumeClaim", "data", {
  spec: {
    storageClassName: "fast",
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  },
});

function child(name, finalizers = ["resources-finalizer.argocd.argoproj.io"]) {
  const { metadata, ...rest } = app(name, AUTOMATED);
  return { ...rest, metadata: { ...metadata, finalizers } };
}

async function findingsAfter(files, change) {
  const fleet = {
    "root.yaml": parent("root", "apps", AUTOMATED),
    "apps/shop.yaml": child("shop"),
    "apps/platform.yaml": child("platform"),
    "shop/settings.yaml": configMap("settings"),
    "platform/settings.yaml": configMap("platform"),
  };
  const { code, plan, stderr } = await (await startPlanning({ ...fleet, ...files })).plan(change);
  if (!plan) throw new Error(stderr);
  const lines = plan.findings.map((each) => `${each.severity} ${each.code} ${describeObject(each.object)}`);
  return { code, lines, findings: plan.findings };
}

test.each([
  { name: "is pruned", files: {}, want: ["error"] },
  { name: "waits for a prune", files: { "root.yaml": parent("root", "apps") }, want: ["warning"] },
  {
    name: "waits for a prune, and has no finalizer,",
    files: { "root.yaml": parent("root", "apps"), "apps/shop.yaml": child("shop", []) },
    want: [],
  },
  {
    name: "has a class that an untouched application retains",
    files: {
      "platform/class.yaml": clusterObject("storage.k8s.io/v1", "StorageClass", "fast", {
        provisioner: "disk.example.test",
        reclaimPolicy: "Retain",
      }),
    },
    want: [],
  },
])(
  "a removed Application that $name gives $want for its claim, and no data-loss for itself",
  async ({ files, want }) => {
    const { lines } = await findingsAfter({ "shop/claim.yaml": CLAIM, ...files }, { "apps/shop.yaml": null });
    expect(lines.filter((line) => line.includes("data-loss"))).toEqual(
      want.map((severity) => `${severity} data-loss PersistentVolumeClaim shop/data`),
    );
  },
);

test("a scale-down meets the budget of an untouched application", async () => {
  const { findings } = await findingsAfter(
    { "shop/web.yaml": workload("web", 2), "platform/budget.yaml": budget({ minAvailable: 1 }) },
    { "shop/web.yaml": workload("web", 1) },
  );
  expect(findings).toMatchObject([{ code: "eviction-blocked", file: "shop/web.yaml" }]);
});

test("an API that is gone fails the plan, and is a finding", async () => {
  const old = { ...budget({ maxUnavailable: 1 }), apiVersion: "policy/v1beta1" };
  const { code, findings } = await findingsAfter({}, { "shop/budget.yaml": old });
  expect(code).toBe(2);
  expect(findings).toMatchObject([{ code: "deprecated-api", severity: "error", file: "shop/budget.yaml" }]);
});

test("a host that another application's Secret holds is not quoted", async () => {
  const host = "x7k2m9q4w8z3.example.test";
  const route = object("route.openshift.io/v1", "Route", "web", { spec: { host } });
  const { lines, findings } = await findingsAfter(
    { "platform/secret.yaml": stream(secret("hook", { stringData: { token: host } })) },
    { "shop/route.yaml": route },
  );
  expect(lines).toEqual(["warning public-host Route shop/web"]);
  expect(JSON.stringify(findings)).not.toContain("x7k2m9q4w8z3");
});
