import { expect, test } from "vitest";
import { argoSecret, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, startPlanning } from "../../support/plan.ts";
import { config, service, variable, workload } from "../../support/references.ts";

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
