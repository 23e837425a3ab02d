import { expect, test } from "vitest";
import { argoSecret, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, startPlanning } from "../../support/plan.ts";
import { config, login, service, variable, workload } from "../../support/references.ts";

const on = (name) => ({ ...AUTOMATED, destination: { name, namespace: "shop" } });
const cluster = (name) => argoSecret("cluster", name, { name, server: `https://${name}.example.test` });
const reader = workload(variable({ configMapKeyRef: { name: "settings", key: "a" } }));

test("a change to one application is checked against the unchanged others of its cluster", async () => {
  const { plan, cli } = await startPlanning({
    "clusters.yaml": stream(cluster("prod"), cluster("staging")),
    "apps/all.yaml": stream(app("base", on("prod")), app("web", on("prod")), app("preview", on("staging"))),
    "base/settings.yaml": config(),
    "base/service.yaml": service(),
    "web/web.yaml": reader,
    "preview/web.yaml": reader,
  });
  const flags = ["--base", "main", "--clusters", "clusters.yaml"];

  const edited = await plan({ "base/settings.yaml": config({ a: "changed", b: "2" }) }, ...flags);
  expect(edited.brief).toMatchObject({ base: ["update ConfigMap settings"], web: "unaffected" });
  expect(edited.plan.findings).toEqual([]);
  expect(edited.plan.consequences).toMatchObject([
    { type: "no-restart", cluster: "prod", application: "argocd/web", object: { kind: "Deployment" } },
  ]);

  const broken = await plan(
    { "base/settings.yaml": config({ b: "2" }), "base/service.yaml": service({ selector: { app: "api" } }) },
    ...flags,
  );
  const message = "loses the key a, but Deployment shop/web (application web) still uses it";
  const place = { severity: "error", cluster: "prod", application: "argocd/base" };
  expect(broken.code).toBe(1);
  expect(broken.plan.findings).toMatchObject([
    { ...place, code: "broken-reference", file: "base/settings.yaml", message },
    { ...place, code: "service-without-pods", file: "base/service.yaml" },
  ]);
  expect((await cli(flags)).stdout).toContain(message);
});

test("a prune says once that an application of its namespace cannot be rendered", async () => {
  const hashed = (hash) => config({ hash }, { name: `options-${hash}` });
  const { plan } = await startPlanning({
    "apps/all.yaml": stream(app("base", on("in-cluster")), app("web", on("in-cluster"))),
    "base/service.yaml": service(),
    "base/pruned.yaml": stream(config(), login()),
    "base/hashed.yaml": hashed("2b4c5d6f7g"),
    "base/far.yaml": config(undefined, { namespace: "other" }),
    "web/web.yaml": reader,
    "web/broken.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: [",
  });
  const findingsOf = async (files) => (await plan(files, "--base", "main")).plan.findings;

  expect(await findingsOf({ "base/hashed.yaml": hashed("8h9k2m4t5b") })).toEqual([]);
  expect(await findingsOf({ "base/hashed.yaml": "", "base/far.yaml": "" })).toEqual([]);
  expect(await findingsOf({ "base/pruned.yaml": "" })).toMatchObject([
    {
      code: "not-evaluated",
      file: "base/pruned.yaml",
      message: "is removed with 1 more, and application web may still use them, but cannot be rendered",
    },
  ]);
});

test("a removed Service is looked for in the other namespaces of a remote cluster", async () => {
  const env = [{ name: "URL", value: "http://web.shop.svc.cluster.local" }];
  const { plan } = await startPlanning({
    "clusters.yaml": cluster("prod"),
    "apps/all.yaml": stream(
      app("base", on("prod")),
      app("edge", { ...AUTOMATED, destination: { name: "prod", namespace: "edge" } }),
    ),
    "base/service.yaml": service(),
    "edge/proxy.yaml": workload({ container: { env }, metadata: { namespace: "edge" } }),
  });
  const renamed = { "base/service.yaml": service({}, { name: "api" }) };
  expect((await plan(renamed, "--base", "main", "--clusters", "clusters.yaml")).plan.findings).toMatchObject([
    { message: "is removed, but Deployment edge/web (application edge) still uses it by its DNS name" },
  ]);
});
