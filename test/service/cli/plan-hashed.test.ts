import { expect, test } from "vitest";
import { deployment, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, chart, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";

const web = deployment({
  container: { envFrom: [{ configMapRef: { name: "app" } }, { secretRef: { name: "app" } }] },
  metadata: { namespace: undefined },
});
const KUSTOMIZATION = `resources: [web.yaml]
configMapGenerator: [{name: app, envs: [app.env]}, {name: app-extra, literals: [a=1]}]
secretGenerator: [{name: app, envs: [secret.env]}]
`;

describeWith("kustomize")("Kustomize's generators", () => {
  const start = () =>
    startPlanning({
      "apps.yaml": stream(app("shop", AUTOMATED)),
      "shop/kustomization.yaml": KUSTOMIZATION,
      "shop/web.yaml": web,
      "shop/app.env": "TIMEOUT=30\nMODE=fast\n",
      "shop/secret.env": "PASSWORD=CANARY-first\nTOKEN=CANARY-token\nVAULTED=<path:kv/shop#key>\n",
    });

  test("edits are updates in every view, and no view shows a Secret's value", async () => {
    const { commit, cli } = await start();
    await commit({
      "shop/app.env": "TIMEOUT=90\nMODE=fast\n",
      "shop/secret.env": "PASSWORD=CANARY-second\nTOKEN=CANARY-token\nVAULTED=<path:kv/shop#key>\n",
    });
    for (const format of ["text", "markdown", "html"]) {
      const { stdout } = await cli(["-o", format]);
      for (const shown of ["3 update", "TIMEOUT", "PASSWORD"]) expect(stdout).toContain(shown);
      expect(stdout).not.toMatch(/CANARY|TOKEN|MODE|VAULTED:|estructive change|configMapRef/);
    }
  });

  test("a generator that is removed is a deletion, beside an edit of one with a similar name", async () => {
    const { plan } = await (await start()).plan({
      "shop/kustomization.yaml": KUSTOMIZATION.replace(", {name: app-extra, literals: [a=1]}", ""),
      "shop/app.env": "TIMEOUT=90\n",
    });
    expect(plan.summary).toMatchObject({ create: 1, delete: 2, superseded: 1, destructive: 1 });
  });
});

describeWith("helm")("a chart's checksum", () => {
  test("at the end of a name makes one edited object", async () => {
    const template = `{{- $name := printf "app-%s" (toYaml .Values | sha256sum | trunc 8) }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $name }} }, data: {mode: {{ .Values.mode }} } }
---
${stream(deployment({ container: { envFrom: [{ configMapRef: { name: "NAME" } }] } })).replace("NAME", "{{ $name }}")}`;
    const { commit, cli } = await startPlanning({
      "apps.yaml": stream(app("shop", AUTOMATED)),
      ...chart("shop", template, "mode: slow"),
    });
    await commit({ "shop/values.yaml": "mode: fast" });
    const { stdout } = await cli([]);
    expect(stdout).toContain(
      'ConfigMap shop/app (its name gets a new hash)\n      data.mode: "slow" -> "fast"',
    );
    expect(stdout).toContain("Summary: 2 update\n");
  });
});
