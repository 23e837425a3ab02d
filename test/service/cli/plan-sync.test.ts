import { expect, test } from "vitest";
import { configMap, stream } from "../../support/fixtures.ts";
import { app, chart, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";

const syncing = (...syncOptions) => ({ syncPolicy: { automated: { prune: true }, syncOptions } });
const namespace = (name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const named = (plan, name) => plan.applications.find((application) => application.name === name);

test.each(["in-cluster", "far"])(
  "an object that an unaffected application has on %s is shared",
  async (name) => {
    const destination = { name, namespace: "shop" };
    const { plan, cli } = await startPlanning({
      "apps.yaml": stream(
        app("first", { destination, ...syncing() }),
        app("second", { destination, ...syncing() }),
        app("strict", { destination: { name, namespace: "other" }, ...syncing("FailOnSharedResource=true") }),
      ),
      "first/a.yaml": configMap("a", { k: "1" }),
      "second/own.yaml": configMap("b"),
      "strict/own.yaml": configMap("c"),
    });
    const strict = await plan({ "strict/a.yaml": configMap("a", { k: "1" }, { namespace: "shop" }) });
    expect(named(strict.plan, "strict").resources).toMatchObject([
      { refusal: expect.stringContaining("first") },
    ]);
    expect((await cli([])).stdout).toContain("the sync of 1 application will fail");

    const second = await plan({ "second/a.yaml": configMap("a", { k: "2" }), "strict/a.yaml": null });
    expect(named(second.plan, "second").resources).toMatchObject([
      { action: "update", changes: [{ old: "1", new: "2" }], warnings: [expect.stringContaining("first")] },
    ]);
  },
);

test("a Namespace is created once, and its deletion reaches what another application leaves running", async () => {
  const inBlog = {
    destination: { name: "in-cluster", namespace: "blog" },
    ...syncing("CreateNamespace=true"),
  };
  const staying = app("spaces", syncing());
  const { plan } = await startPlanning({
    "apps.yaml": stream(staying, app("shop")),
    "spaces/all.yaml": stream(namespace("shop"), namespace("other")),
    "shop/a.yaml": configMap("a"),
  });
  const { brief } = await plan({
    "apps.yaml": stream(staying, app("one", inBlog), app("two", inBlog)),
    "spaces/all.yaml": namespace("other"),
    "one/a.yaml": configMap("one"),
    "two/a.yaml": configMap("two"),
  });
  expect(brief).toEqual({
    one: ["create Namespace blog", "create ConfigMap one"],
    two: ["create ConfigMap two"],
    shop: ["delete ConfigMap a (pruned)"],
    spaces: ["delete Namespace shop (pruned)"],
  });
});

test("a finalizer on an Application is a difference", async () => {
  const shop = app("shop");
  const { plan } = await startPlanning({ "apps.yaml": shop, "shop/a.yaml": configMap("a") });
  const finalizers = ["resources-finalizer.argocd.argoproj.io"];
  const result = await plan({ "apps.yaml": { ...shop, metadata: { ...shop.metadata, finalizers } } });
  expect(result).toMatchObject({
    code: 1,
    plan: { applications: [{ specChanges: [{ new: finalizers[0] }] }] },
  });
});

test("a window that is never open defers the sync, and any other may delay it", async () => {
  const project = (name, duration) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "AppProject",
    metadata: { name, namespace: "argocd" },
    spec: {
      sourceRepos: ["*"],
      destinations: [{ server: "*", namespace: "*" }],
      syncWindows: [{ kind: "deny", schedule: "0 22 * * *", duration, applications: ["*"] }],
    },
  });
  const apps = ["frozen", "nightly"].map((name) => app(name, { project: name, ...syncing() }));
  const files = (k) => ({ "frozen/a.yaml": configMap("a", { k }), "nightly/a.yaml": configMap("b", { k }) });
  const { plan, cli } = await startPlanning({
    "apps.yaml": stream(project("frozen", "25h"), project("nightly", "8h"), ...apps),
    ...files("1"),
  });
  const [frozen, nightly] = (await plan(files("2"))).plan.applications;
  expect([frozen.deferred.code, nightly.deferred]).toEqual(["sync-window", undefined]);
  expect(nightly.warnings).toMatchObject([{ code: "sync-window" }]);
  expect((await cli([])).stdout).toContain("Summary: 2 update; no sync starts for 1 application");
});

describeWith("helm")("a chart's random value", () => {
  const template = `${stream(configMap("conf", { a: "{{ .Values.a }}" }))}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {password: {{ randAlphaNum 16 | quote }}}
`;
  const ignoreDifferences = [{ kind: "Secret", jsonPointers: ["/data/password"] }];

  test("is written anew by a sync, unless the sync respects a rule for it", async () => {
    const settings = {
      plain: syncing(),
      ignored: { ...syncing(), ignoreDifferences },
      kept: { ...syncing("RespectIgnoreDifferences=true"), ignoreDifferences },
    };
    const apps = Object.entries(settings).map(([name, more]) =>
      app(name, { ...more, destination: { name: "in-cluster", namespace: name } }, { path: "chart" }),
    );
    const { plan } = await startPlanning({
      "apps.yaml": stream(...apps),
      ...chart("chart", template, "a: one"),
    });
    const both = ["update ConfigMap conf", "update Secret key"];
    expect((await plan({ "chart/values.yaml": "a: two" })).brief).toEqual({
      plain: both,
      ignored: both,
      kept: [both[0]],
    });
  });
});
