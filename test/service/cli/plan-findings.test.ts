import { expect, test } from "vitest";
import { argoSecret, configMap, deployment, stream } from "../../support/fixtures.ts";
import { app, chart, parent, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";

const cluster = argoSecret("cluster", "prod", { name: "prod", server: "https://prod.example.test" });
const onProd = (name, source = {}) => app(name, { destination: { name: "prod", namespace: name } }, source);
const privileged = deployment({ container: { securityContext: { privileged: true } } });

const NAMESPACE_TEMPLATE = `apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Values.stage }}-shop
  labels: {pod-security.kubernetes.io/enforce: baseline}
`;
const WORKLOAD_TEMPLATE = stream(deployment({ pod: { hostPID: "FLAG" } })).replace(
  '"FLAG"',
  "{{ .Values.hostPID }} ",
);

const placesOf = ({ findings }) =>
  findings.map(({ code, application, file }) => `${code} ${application} ${file}`);

describeWith("helm")("findings of driftgate plan", () => {
  test("an unchanged chart on a remote cluster is rendered if it may hold what a check asks for", async () => {
    const inProd = (workload) => stream({ ...workload, metadata: { name: "web", namespace: "prod-shop" } });
    const { plan } = await startPlanning({
      "apps.yaml": stream(cluster, onProd("shop"), onProd("platform")),
      ...chart("platform", NAMESPACE_TEMPLATE, "stage: prod"),
      "shop/web.yaml": inProd(deployment()),
    });
    const result = await plan({ "shop/web.yaml": inProd(privileged) });
    expect(result.code).toBe(1);
    expect(placesOf(result.plan)).toEqual([
      "pod-security argocd/shop shop/web.yaml",
      "privileged argocd/shop shop/web.yaml",
    ]);
    expect(result.plan.findings[0]).toMatchObject({
      cluster: "prod",
      object: { kind: "Deployment", name: "web" },
    });
    expect(result.brief.platform).toBe("unaffected");
  });

  test("a finding names the edited values file, among several that changed", async () => {
    const { plan } = await startPlanning({
      "apps.yaml": stream(app("shop", {}, { helm: { valueFiles: ["prod.yaml"] } })),
      ...chart("shop", WORKLOAD_TEMPLATE, "hostPID: false"),
      "shop/prod.yaml": "other: 1",
    });
    const result = await plan({
      "shop/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.1\n",
      "shop/prod.yaml": "other: 1\nhostPID: true",
    });
    expect(placesOf(result.plan)).toEqual(["host-access argocd/shop shop/prod.yaml"]);
  });

  test.each([
    { name: "a root", file: "apps.yaml", more: {} },
    {
      name: "a parent's child",
      file: "apps/shop.yaml",
      more: { "root.yaml": stream(parent("root", "apps")) },
    },
  ])("a finding names the file of $name whose spec caused it", async ({ file, more }) => {
    const shop = (hostPID) => stream(app("shop", {}, { helm: { valuesObject: { hostPID } } }));
    const { plan } = await startPlanning({
      ...more,
      [file]: shop(false),
      ...chart("shop", WORKLOAD_TEMPLATE),
    });
    expect(placesOf((await plan({ [file]: shop(true) })).plan)).toEqual([`host-access argocd/shop ${file}`]);
  });

  test("a change that mends a broken application is not blamed for what the application had", async () => {
    const { plan } = await startPlanning({
      "apps.yaml": stream(app("shop")),
      "shop/web.yaml": stream(privileged),
      "shop/broken.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [",
    });
    const result = await plan({ "shop/broken.yaml": stream(configMap("mended")) }, "--fail-on", "warning");
    expect(result.code).toBe(1);
    expect(result.plan.findings).toMatchObject([
      { code: "not-evaluated", message: expect.stringMatching(/new: privileged on Deployment shop\/web$/) },
    ]);
  });

  test("nor is a change that mends its parent", async () => {
    const { plan } = await startPlanning({
      "root.yaml": stream(parent("root", "apps")),
      "apps/shop.yaml": stream(app("shop")),
      "apps/broken.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [",
      "shop/web.yaml": stream(privileged),
    });
    const result = await plan({ "apps/broken.yaml": stream(configMap("mended")) }, "--root", "root.yaml");
    expect(result.plan.findings).toMatchObject([{ code: "not-evaluated", application: "argocd/shop" }]);
  });

  test("driftgate diff has findings too", async () => {
    const { commit, driftgate } = await startPlanning({ "old.yaml": stream(deployment(), configMap("a")) });
    await commit({ "new.yaml": stream(privileged, configMap("a")) });
    const { code, stdout } = await driftgate(["diff", "old.yaml", "new.yaml", "-o", "json"]);
    expect(code).toBe(1);
    expect(JSON.parse(stdout).findings).toMatchObject([{ code: "privileged", file: "new.yaml" }]);
  });
});
