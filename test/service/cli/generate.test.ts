import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readDocuments } from "../../../lib/kube/yaml/documents.ts";
import { CLI } from "../../support/dev.ts";
import { application, configMap, secret, stream } from "../../support/fixtures.ts";
import { run } from "../../support/processes.ts";
import { createCheckout, serve, startForge, temporaryFolder } from "../../support/repositories.ts";
import { applicationSet, clusterSecret, list, merge, REPOSITORY } from "../../support/sets.ts";

/** Runs `driftgate generate` in a folder that holds `files`. */
function generate(files, ...args) {
  const cwd = temporaryFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), typeof content === "string" ? content : stream(...[content].flat()));
  }
  return run(process.execPath, [CLI, "generate", ...args], { cwd, env: { PATH: process.env.PATH } });
}

async function namesFrom(...args) {
  const { code, stdout, stderr } = await generate(...args, "-o", "json");
  return code === 0 ? JSON.parse(stdout).map(({ metadata }) => metadata.name) : stderr;
}

// Model-written inputs, with results that were checked against Argo CD's generator code.
const CASES = readFileSync("test/cases/applicationsets.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(CASES)("$name", async ({ applicationSet, clusters = [], repos = {}, expect: expected }) => {
  const folders = Object.entries(repos).map(([url, files], i) => ({
    option: `--repo=${url}=repo${i}`,
    files: Object.entries(files).map(([path, text]) => [`repo${i}/${path}`, text]),
  }));
  const files = {
    "set.json": applicationSet,
    "clusters.yaml": clusters,
    ...Object.fromEntries(folders.flatMap((folder) => folder.files)),
  };
  const result = await generate(
    files,
    "set.json",
    "--clusters=clusters.yaml",
    ...folders.map(({ option }) => option),
    "--output=json",
  );
  if (expected.error)
    return expect(result).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(new RegExp(expected.error, "i")),
    });
  const byName = (applications) =>
    applications.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  expect(result.stderr).toBe("");
  expect(byName(JSON.parse(result.stdout))).toMatchObject(byName(expected.applications));
});

test("YAML is the default, and reads back as the same Applications", async () => {
  const annotations = {
    a: "{{.tricky}}",
    b: "1_000",
    c: "two\nlines ",
    on: "null",
    d: `${"long words ".repeat(20)}#`,
    e: "",
  };
  const source = {
    helm: { valuesObject: { exact: 9007199254740993n, nested: [[1, {}], { a: [] }], half: 0.5 } },
  };
  const files = {
    "all.yaml": [
      applicationSet([list({ name: "a", tricky: "yes" })], { metadata: { annotations }, source }),
      application("plain", { path: "x" }),
    ],
  };
  const read = async (...args) =>
    [...readDocuments((await generate(files, "all.yaml", ...args)).stdout, "out")].flatMap(
      ({ value }) => value,
    );
  const applications = await read();
  expect(applications).toMatchObject([
    { metadata: { annotations: { ...annotations, a: "yes" } }, spec: { source } },
    { metadata: { name: "plain" } },
  ]);
  expect(await read("-o", "json")).toEqual(applications);
});

test.each([
  { files: {}, says: "driftgate: set.yaml: no such file\n" },
  {
    files: { "set.yaml": configMap("a") },
    says: "driftgate: no ApplicationSet or Application in set.yaml\n",
  },
  { files: { "set.yaml": "\n\nkind: [" }, says: /^driftgate: set.yaml:4: / },
  {
    files: { "set.yaml": applicationSet([merge([], list(), list())]) },
    says: /^driftgate: set.yaml:1: ApplicationSet demo: spec.generators\[0\].merge: mergeKeys is empty/,
  },
  {
    files: { "set.yaml": ["a", "b"].map((name) => applicationSet([list({ name: "x" })], { name })) },
    says: /Application argocd\/x is a duplicate of one from set.yaml:1/,
  },
  {
    files: { "set.yaml": applicationSet([list()]) },
    args: ["--repo", "nowhere"],
    says: "driftgate: --repo takes URL=DIR\n",
  },
])("exit 2: $says", async ({ files, args = [], says }) => {
  const result = await generate(files, "set.yaml", ...args);
  expect(result).toMatchObject({ code: 2, stdout: "" });
  expect(result.stderr).toMatch(says);
});

test("a destination is checked only against clusters that were given", async () => {
  const files = {
    "set.yaml": applicationSet([list({ name: "a" })], { template: { destination: { name: "prod" } } }),
    "c.yaml": clusterSecret("dev"),
  };
  expect(await namesFrom(files, "set.yaml")).toEqual(["a"]);
  expect(await namesFrom(files, "set.yaml", "--clusters", "c.yaml")).toContain('no cluster is named "prod"');
});

const directoriesOf = (repoURL, revision) => ({
  "set.yaml": applicationSet([{ git: { repoURL, revision, directories: [{ path: "*" }] } }], {
    metadata: { name: "{{.path.basename}}" },
  }),
});

test("a checkout stands in with its working tree for its branch, and with Git for other revisions", async () => {
  const checkout = await createCheckout(temporaryFolder());
  await checkout.commit({ "old/f": "", ".gitignore": "ignored" });
  await checkout.git("tag", "v1");
  await checkout.commit({ old: null, "new/f": "" });
  for (const name of ["untracked", "ignored"]) {
    mkdirSync(join(checkout.folder, name));
    writeFileSync(join(checkout.folder, name, "f"), "");
  }
  const at = (revision) =>
    namesFrom(
      directoriesOf(REPOSITORY, revision),
      "set.yaml",
      "--repo",
      `git@git.example.test:deploy=${checkout.folder}`,
    );
  expect([await at("HEAD"), await at("main"), await at("v1")]).toEqual([
    ["new", "untracked"],
    ["new", "untracked"],
    ["old"],
  ]);
  expect(await at("--all")).toContain('has no branch, tag or commit "--all"');
});

test("a symlink in a folder leads to no file outside it", async () => {
  const [folder, outside] = [temporaryFolder(), join(temporaryFolder(), "private.yaml")];
  writeFileSync(outside, "name: leaked");
  symlinkSync(outside, join(folder, "a.yaml"));
  const files = { "set.yaml": applicationSet([{ git: { repoURL: REPOSITORY, files: [{ path: "*" }] } }]) };
  expect(await namesFrom(files, "set.yaml", "--repo", `${REPOSITORY}=${folder}`)).toContain(
    "a.yaml leads outside the repository",
  );
});

test("without a stand-in, the repository is fetched", async () => {
  const repository = await (await startForge()).repository();
  await repository.commit({ "remote/f": "" });
  expect(await namesFrom(directoriesOf(repository.url, "main"), "set.yaml")).toEqual(["remote"]);
});

test("ConfigMaps and Secrets come as further files", async () => {
  const { url } = await serve(({ headers }, response) =>
    response.end(JSON.stringify({ output: { parameters: [{ name: headers.authorization.slice(7) }] } })),
  );
  const files = {
    "set.yaml": applicationSet([{ plugin: { configMapRef: { name: "plugin" } } }]),
    "config.yaml": configMap("plugin", { baseUrl: url, token: "$plugin.token" }),
    "secret.yaml": secret("argocd-secret", { stringData: { "plugin.token": "echoed" } }),
  };
  expect(await namesFrom(files, ...Object.keys(files))).toEqual(["echoed"]);
  expect(await namesFrom(files, "set.yaml", "config.yaml")).toContain(
    "there is no Secret argocd-secret in argocd",
  );
});
