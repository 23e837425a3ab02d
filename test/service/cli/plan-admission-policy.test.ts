import { expect, test } from "vitest";
import { binding, namespace, policy } from "../../support/admission-policies/objects.ts";
import { argoSecret, configMap, deployment, secret, stream } from "../../support/fixtures.ts";
import { app, chart, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";

const cluster = argoSecret("cluster", "prod", { name: "prod", server: "https://prod.example.test" });
const onProd = (name) => app(name, { destination: { name: "prod", namespace: name } });
const CAPPED = stream(
  policy(
    "deployments",
    {
      expression: "object.spec.replicas <= int(params.data.max)",
      messageExpression: "'at most ' + params.data.max",
    },
    { paramKind: { apiVersion: "v1", kind: "ConfigMap" } },
  ),
  binding({
    paramRef: { name: "cap", namespace: "platform", parameterNotFoundAction: "Deny" },
    matchResources: { namespaceSelector: { matchLabels: { tier: "prod" } } },
  }),
  configMap("cap", { max: "{{ .Values.max }}" }),
  namespace("shop", { tier: "prod" }),
);
const FLEET = {
  "apps.yaml": stream(cluster, onProd("platform"), onProd("shop"), app("lab")),
  ...chart("platform", CAPPED, "max: 3"),
  "shop/web.yaml": deployment(),
  "lab/web.yaml": deployment(),
};

describeWith("helm")("admission policies in driftgate plan", () => {
  test("an unchanged chart's policy refuses a change on its own cluster only", async () => {
    const { plan } = await startPlanning(FLEET);
    const larger = deployment({ replicas: 4 });
    const result = await plan({ "shop/web.yaml": larger, "lab/web.yaml": larger });
    expect(result.code).toBe(1);
    expect(result.plan.findings).toMatchObject([
      {
        code: "admission-policy",
        severity: "error",
        cluster: "prod",
        file: "shop/web.yaml",
        message: "is refused by the admission policy limits: at most 3",
      },
    ]);
  });

  test("stricter parameters find an unchanged application's objects", async () => {
    const { plan } = await startPlanning(FLEET);
    const result = await plan({ "platform/values.yaml": "max: 2" });
    expect(result.plan.findings).toMatchObject([
      {
        severity: "warning",
        file: "platform/values.yaml",
        message: expect.stringContaining("Deployment shop/web"),
      },
    ]);
  });

  test("a message shows nothing of another application's Secret", async () => {
    const password = "correct-horse-battery-staple";
    const validations = ["object.data.a", "object.data.a.substring(2)"].map((messageExpression) => ({
      expression: "false",
      messageExpression,
    }));
    const { plan } = await startPlanning({
      "apps.yaml": stream(app("platform"), app("shop")),
      "platform/all.yaml": stream(
        policy("configmaps", validations),
        binding(),
        secret("login", { stringData: { password } }),
      ),
      "shop/copy.yaml": configMap("copy", { a: "none" }),
    });
    const result = await plan({ "shop/copy.yaml": configMap("copy", { a: password }) });
    expect(result.plan.findings).toMatchObject([{ code: "admission-policy" }]);
    expect(JSON.stringify(result.plan)).not.toContain("horse-battery");
  });
});
