import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { argoSecret, configMap, deployment, secret, stream } from "../../support/fixtures.ts";
import { app, chart, parent, REMOTE, startPlanning } from "../../support/plan.ts";

const [OLD, NEW] = ["cedar-vole-5580", "alder-wren-2291"];
const PROD = "https://prod.example.test";
const SECRET_TEMPLATE = stream(secret("db", { stringData: { value: "{{ .Values.word }}" } }));

const db = (value) => stream(secret("db", { stringData: { value } }));
const web = (value) => stream(deployment({ container: { env: [{ name: "DSN", value }] } }));
const onProd = (name, source) => app(name, { destination: { server: PROD, namespace: name } }, source);

/** What `plan` prints in every format, on both streams. */
async function planOutputs(before, after) {
  const checkout = await startPlanning(before);
  await checkout.commit(after);
  const runs = await Promise.all(["text", "markdown", "json"].map((format) => checkout.cli(["-o", format])));
  return { code: runs[0].code, text: runs[0].stdout, all: JSON.stringify(runs) };
}

function expectHidden(output) {
  expect(output).not.toMatch(/vole|wren/);
}

test("a password that moves into a Secret is not shown where it leaves", async () => {
  const { text, all } = await planOutputs(
    { "apps.yaml": stream(app("shop")), "shop/web.yaml": web(OLD) },
    { "shop/web.yaml": web("unset"), "shop/db.yaml": db(OLD) },
  );
  expect(text).toContain('env[name="DSN"].value: (secret, changed)');
  expectHidden(all);
});

test("a password is hidden in the child Application that passes it, whatever it is called", async () => {
  const child = (word) => stream(app("shop", {}, { helm: { values: `replicas: 2\nword: ${word}\n` } }));
  const { text, all } = await planOutputs(
    {
      "root.yaml": stream(parent("root", "apps")),
      "apps/shop.yaml": child(OLD),
      ...chart("shop", SECRET_TEMPLATE),
    },
    { "apps/shop.yaml": child(NEW) },
  );
  expect(text).toContain("spec.source.helm.values: (secret, changed)");
  expectHidden(all);
});

test("a password is hidden by its name if the child's chart fails", async () => {
  const child = (value) =>
    stream(app("shop", {}, { helm: { parameters: [{ name: "db.password", value }] } }));
  const { code, text, all } = await planOutputs(
    {
      "root.yaml": stream(parent("root", "apps")),
      "apps/shop.yaml": child(OLD),
      ...chart("shop", "{{ fail `no` }}"),
    },
    { "apps/shop.yaml": child(NEW) },
  );
  expect([code, text]).toEqual([2, expect.stringContaining('name="db.password"].value: (secret, changed)')]);
  expectHidden(all);
});

test.each([
  ["a manifest", { "db/all.yaml": db(NEW) }, {}],
  ["base64", { "db/all.yaml": stream(secret("db", { data: { value: btoa(NEW) } })) }, {}],
  ["a chart's values", chart("db", SECRET_TEMPLATE, `word: ${NEW}\n`), {}],
  ["its own spec", chart("db", SECRET_TEMPLATE), { helm: { valuesObject: { word: NEW } } }],
  [
    "a generator's file",
    {
      "db/kustomization.yaml": "secretGenerator: [{name: db, envs: [db.env]}]\n",
      "db/db.env": `WORD=${NEW}\n`,
    },
    {},
  ],
])("the Secret of an unchanged application on another cluster counts, from %s", async (_, files, source) => {
  const cluster = argoSecret("cluster", "prod", { name: "prod", server: PROD });
  const { text, all } = await planOutputs(
    {
      "apps.yaml": stream(cluster, onProd("shop"), onProd("db", source)),
      "shop/web.yaml": web("unset"),
      ...files,
    },
    { "shop/web.yaml": web(`shop:${NEW}@db`) },
  );
  expect(text).toContain('env[name="DSN"].value: (secret, changed)');
  expectHidden(all);
});

test("a value in an Application's own settings, and in the Namespace that they manage, is hidden", async () => {
  const shop = (word) => {
    const managedNamespaceMetadata = { annotations: { word } };
    return stream(
      app("shop", { syncPolicy: { syncOptions: ["CreateNamespace=true"], managedNamespaceMetadata } }),
    );
  };
  const { text, all } = await planOutputs(
    { "apps.yaml": shop(OLD), "shop/db.yaml": db(OLD) },
    { "apps.yaml": shop(NEW), "shop/db.yaml": db(NEW) },
  );
  expect(text.match(/annotations.word: \(secret, changed\)/g)).toHaveLength(2);
  expectHidden(all);
});

test("a value that a long line cuts short is hidden", async () => {
  const settings = (word) => stream(configMap("a", { file: `first\n${"x".repeat(988)}${word}\n` }));
  const { all } = await planOutputs(
    { "apps.yaml": stream(app("shop"), app("db")), "shop/a.yaml": settings("none"), "db/db.yaml": db(NEW) },
    { "shop/a.yaml": settings(NEW) },
  );
  expect(all).toContain("data.file");
  expectHidden(all);
});

test("diff hides a value that only the other side's Secret holds", async () => {
  const { folder, driftgate } = await startPlanning({ "old.yaml": web(OLD) });
  writeFileSync(join(folder, "new.yaml"), [web("unset"), db(OLD)].join("\n---\n"));
  const { stdout } = await driftgate(["diff", "old.yaml", "new.yaml"]);
  expect(stdout).toContain('env[name="DSN"].value: (secret, changed)');
  expectHidden(stdout);
});

test("render hides what repeats a Secret of any application, unless asked", async () => {
  const annotations = { "checksum/secret": "0123456789abcdef".repeat(4) };
  const { driftgate } = await startPlanning({
    "apps.yaml": stream(app("shop"), app("db")),
    "shop/web.yaml": web(`shop:${OLD}@db`),
    "db/db.yaml": [db(OLD), stream(configMap("a", {}, { annotations }))].join("\n---\n"),
  });
  const render = (...flags) => driftgate(["render", "apps.yaml", "--repo", `${REMOTE}=.`, ...flags]);
  const { stdout } = await render();
  expect(stdout).toMatch(/shop:\(secret\)@db[\s\S]*checksum\/secret: .?\(secret\)/);
  expectHidden(stdout);
  expect((await render("--show-secrets")).stdout).toContain(`shop:${OLD}@db`);
});
