import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../../support/dev.ts";
import { run } from "../../support/processes.ts";
import { describeWith, RENDERER_PATH } from "../../support/programs.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { RULED_CRD } from "../../support/update-cases/transitions.ts";

const object = (kind, fields, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name: "a" },
  ...fields,
});
const bucket = (growing) => object("Bucket", { spec: { growing } }, "example.test/v1");

function diff(files, args, input = undefined) {
  const cwd = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return run(process.execPath, [CLI, "diff", ...args], { cwd, input, env: { PATH: RENDERER_PATH } });
}
const actionsOf = ({ code, stdout }) => [
  code,
  ...JSON.parse(stdout).resources.map(({ kind, action }) => `${action} ${kind}`),
];

test("folders are read recursively, with their CRDs and without other files", async () => {
  const files = {
    "old/crd.json": RULED_CRD,
    "old/a/b.yaml": bucket(2),
    "new/all.yml": [RULED_CRD, bucket(1)],
    "new/values.yaml": { replicas: 1 },
  };
  expect(actionsOf(await diff(files, ["old", "new", "-o", "json"]))).toEqual([
    1,
    "replace Bucket",
    "same CustomResourceDefinition",
  ]);
});

test("a linked folder is read, and a loop of links once", async () => {
  const folder = temporaryFolder();
  for (const name of ["new", "shared"]) mkdirSync(join(folder, name));
  writeFileSync(join(folder, "shared/a.json"), JSON.stringify(object("ConfigMap")));
  symlinkSync("../shared", join(folder, "new/linked"));
  symlinkSync("../new", join(folder, "shared/back"));
  symlinkSync("itself", join(folder, "new/itself"));
  const answer = await diff({ old: object("ConfigMap") }, ["old", join(folder, "new"), "-o", "json"]);
  expect([...actionsOf(answer), answer.stderr]).toEqual([0, "same ConfigMap", ""]);
});

test("an object without a namespace pairs with its only namesake, or in the namespace given", async () => {
  const secret = (namespace) => object("Secret", { metadata: { name: "a", namespace }, data: { a: "YQ==" } });
  const files = { bare: secret(), one: secret("x"), two: [secret("x"), secret("y")] };
  const actions = async (...args) => actionsOf(await diff(files, [...args, "-o", "json"]));
  expect(await actions("bare", "one")).toEqual([0, "same Secret"]);
  expect(await actions("one", "bare")).toEqual([0, "same Secret"]);
  expect(await actions("bare", "two")).toEqual([1, "delete Secret", "create Secret", "create Secret"]);
  expect(await actions("bare", "two", "-n", "y")).toEqual([1, "create Secret", "same Secret"]);
});

test("a server's view keeps what no server allocates", async () => {
  const view = object("Service", { metadata: { name: "a", uid: "1" }, spec: { clusterIP: "None" } });
  const answer = await diff({ old: object("Service", { spec: {} }), view }, ["old", "view", "-o", "json"]);
  expect(actionsOf(answer)).toEqual([1, "replace Service"]);
});

test("--client-side predicts Argo CD's default write", async () => {
  const files = {
    old: object("ConfigMap", { data: { a: "1" } }),
    nulled: object("ConfigMap", { data: { a: null } }),
    unnamed: object("ConfigMap", { metadata: { generateName: "a-" } }),
  };
  expect((await diff(files, ["old", "nulled"])).stdout).toContain('data.a: "1" -> ""');
  expect((await diff(files, ["old", "nulled", "--client-side"])).stdout).toContain("- data");
  expect(await diff(files, ["old", "unnamed", "--client-side"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("the sync will fail"),
  });
});

test("stdin is read, and no difference is exit 0", async () => {
  const answer = await diff(
    { old: bucket(1), crd: RULED_CRD },
    ["old", "-", "--crd", "crd", "-o", "json"],
    JSON.stringify(bucket(1)),
  );
  expect(actionsOf(answer)).toEqual([0, "same Bucket"]);
});

test.each(["text", "markdown", "json"])("%s names a Secret's changed key, and no value", async (format) => {
  const secret = (token) => object("Secret", { stringData: { token } });
  const { code, stdout } = await diff({ old: secret("CANARY1"), new: secret("CANARY2") }, [
    "old",
    "new",
    "-o",
    format,
  ]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("data.token")]);
  expect(stdout).not.toMatch(/CANARY|Q0FOQVJZ|hmac/);
});

test.each([
  { args: ["old", "absent"], message: "absent: no such file" },
  { args: ["-", "-"], message: "only one input can be stdin" },
  { args: ["folder", "folder"], message: "neither folder nor folder holds a manifest" },
  {
    args: ["old", "secret"],
    message: "secret:1: Secret a: stringData.retries must be text: put the value in quotes",
  },
  { args: ["old", "typed"], message: "typed: ConfigMap a: data.a must be text" },
])("exit 2: $message", async ({ args, message }) => {
  const files = {
    old: object("ConfigMap", {}),
    typed: object("ConfigMap", { data: { a: 1 } }),
    secret: object("Secret", { stringData: { token: "CANARY", retries: 3 } }),
    "folder/notes.txt": "",
  };
  expect(await diff(files, args)).toEqual({ code: 2, stdout: "", stderr: `driftgate: ${message}\n` });
});

describeWith("kustomize", "helm")("a kustomization or chart", () => {
  const BASE = {
    "base/kustomization.yaml": { resources: ["a.yaml"] },
    "base/a.yaml": object("ConfigMap", { data: { colour: "red" } }),
  };
  const overlay = (folder, base, tier) => ({
    [`${folder}/kustomization.yaml`]: { resources: [base], commonAnnotations: { tier } },
  });
  const chart = (folder, colour) => ({
    [`${folder}/Chart.yaml`]: { apiVersion: "v2", name: "till", version: "1.0.0" },
    [`${folder}/values.yaml`]: { colour },
    [`${folder}/templates/a.yaml`]: object("ConfigMap", { data: { colour: "{{ .Values.colour }}" } }),
  });
  const random = (folder) => ({
    ...chart(folder, "red"),
    [`${folder}/templates/a.yaml`]: object("ConfigMap", { data: { salt: "{{ randAlpha 9 }}" } }),
  });

  test.each([
    [
      "overlays of one base",
      { ...overlay("old", "../base", "a"), ...overlay("new", "../base", "b") },
      "update",
    ],
    ["equal overlays", { ...overlay("old", "../base", "a"), ...overlay("new", "../base", "a") }, "same"],
    ["charts in subfolders", { ...chart("old/till", "red"), ...chart("new/till", "blue") }, "update"],
    ["equal charts with a random value", { ...random("old"), ...random("new") }, "same"],
    ["a chart and its output", { "old/a.yaml": BASE["base/a.yaml"], ...chart("new", "red") }, "same"],
  ])("is rendered: %s", async (_, files, action) => {
    for (const flags of [[], ["-n", "shop"]]) {
      const result = await diff({ ...BASE, ...files }, ["old", "new", "-o", "json", ...flags]);
      expect(actionsOf(result)).toEqual([action === "same" ? 0 : 1, `${action} ConfigMap`]);
    }
  });

  test.each([
    [
      { ...overlay("new/a", "../../base", "a"), ...overlay("new/b", "../../base", "b") },
      "new/a and new/b both give",
    ],
    [overlay("new", "../absent", "a"), "new: new/kustomization.yaml: resources[0]: ../absent does not exist"],
    [overlay("new", "../../base", "a"), "leads outside"],
  ])("is refused if it cannot be compared: %#", async (files, cause) => {
    const { code, stderr } = await diff({ ...BASE, ...files }, ["base", "new"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  });
});

test("Markdown fits a GitHub comment, or --max-size, and JSON stays whole", async () => {
  const maps = (value) =>
    Array.from({ length: 400 }, (_, i) =>
      object("ConfigMap", { metadata: { name: `m${i}` }, data: { text: `${value.repeat(20)}${i}` } }),
    );
  const files = { "old.json": maps("red "), "new.json": maps("blue ") };
  const output = (...flags) => diff(files, ["old.json", "new.json", ...flags]);
  const [usual, small, whole, json, wrong] = await Promise.all([
    output("-o", "markdown"),
    output("-o", "markdown", "--max-size", "2KB"),
    output("-o", "markdown", "--max-size", "unlimited"),
    output("-o", "json", "--max-size", "2KB"),
    output("--max-size", "big"),
  ]);
  expect(usual.stdout.length).toBeLessThanOrEqual(64_000);
  expect(small.stdout.length).toBeLessThanOrEqual(2000);
  for (const { stdout } of [usual, small]) expect(stdout).toMatch(/Left out to fit:\*\* \d+ changes/);
  expect(whole.stdout.match(/update +ConfigMap/g)).toHaveLength(400);
  expect(JSON.parse(json.stdout).resources).toHaveLength(400);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringMatching(/--max-size.*'big'.*20KB/) });
});
