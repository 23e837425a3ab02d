import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLI, SECRETS, startDev } from "../support/dev.ts";
import { application, configMap, review, stream } from "../support/fixtures.ts";
import {
  BLOB,
  COMMIT,
  delta,
  entry,
  idOf,
  packet,
  packOf,
  REF_DELTA,
  sideBand,
  TREE,
} from "../support/packs.ts";
import { run } from "../support/processes.ts";
import { serve, startForge, temporaryFolder } from "../support/repositories.ts";
import { applicationSet, list, matrix, REPOSITORY } from "../support/sets.ts";

// Half of what the smallest function that parses such input is given. A process that exceeds it aborts.
const CAP = "--max-old-space-size=512";
const MB = 1 << 20;

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

/** Runs the built CLI on the file `in`, with `repo/` as the repository. */
async function refusal(command, files) {
  const cwd = temporaryFolder();
  for (const [path, content] of Object.entries({ "repo/.keep": "", ...files })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), typeof content === "string" ? content : stream(content));
  }
  const result = await run(process.execPath, [CAP, CLI, command, "in", "--repo", `${REPOSITORY}=repo`], {
    cwd,
  });
  expect(result, result.stderr.slice(0, 500)).toMatchObject({ code: 2, stdout: "" });
  return result.stderr;
}

/** A few hundred bytes that stand for `10 ** levels` lists. */
const aliases = (levels) =>
  `a0: &a0 []\n${times(levels, (i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(10)}]\n`).join("")}`;

test.each([
  ["a file", () => "#".repeat(64 * MB + 1), /in: the file exceeds 64 MB/],
  ["nesting in YAML", () => `a: 1\nb: ${nested(100_000)}`, /in:2: nesting exceeds 200 levels/],
  ["nesting in JSON", () => `{\n"a": ${nested(5 * MB)}}`, /in:2: nesting exceeds 200 levels/],
  ["an alias in itself", () => "a: &a [*a]", /in:1: an alias contains itself/],
  ["aliases", () => aliases(30), /in:1: aliases expand the document too far/],
  [
    "aliases in many documents",
    () => `${aliases(6)}---\n`.repeat(1000),
    /in:\d+: .* exceeds 5000000 keys and values/,
  ],
  [
    "aliases of long text",
    () => `a: &a ${"x".repeat(2000)}\nb: [${"*a,".repeat(1900)}]\n---\n`.repeat(100),
    /in:\d+: .* exceeds 128000000 characters/,
  ],
  [
    "merge keys",
    () => `a: &a {${times(2000, (i) => `k${i}: 1`)}}\nb:\n${"- <<: *a\n".repeat(50_000)}`,
    /in:\d+: << merges more than 1000000 keys/,
  ],
  ["values in YAML", () => `a: [${"[],".repeat(20 * MB)}]`, /in:1: .* exceeds 5000000 keys and values/],
  ["values in JSON", () => `[${"{},".repeat(20 * MB)}{}]`, /in:1: .* exceeds 5000000 keys and values/],
  ["YAML documents", () => "---\n".repeat(15 * MB), /in:500000: .* exceeds 500000 documents/],
  ["JSON documents", () => "{}".repeat(30 * MB), /in:1: .* exceeds 500000 documents/],
])("past the limit for %s", async (_name, content, says) => {
  expect(await refusal("generate", { in: content() })).toMatch(says);
});

const fromFiles = { git: { repoURL: REPOSITORY, files: [{ path: "*.yaml" }] } };

test.each([
  ["render", application("shop", { repoURL: REPOSITORY, path: "." })],
  ["generate", applicationSet([fromFiles])],
])("the files that %s reads share their limits", async (command, resource) => {
  const file = (i) => `apiVersion: v1\nkind: Thing\nmetadata: {name: n${i}}\n${aliases(5)}`;
  const files = Object.fromEntries(times(300, (i) => [`repo/${i}.yaml`, file(i)]));
  expect(await refusal(command, { in: resource, ...files })).toMatch(
    /\d+\.yaml:1: .* exceeds 5000000 keys and values/,
  );
});

const named = (name) => applicationSet([list({ a: "1" })], { metadata: { name } });
const rowsOf = (count, width = 1) =>
  list(...times(count, (row) => Object.fromEntries(times(width, (i) => [`k${count}-${i}`, `${row}`]))));
const MANY = [matrix(rowsOf(50), rowsOf(51))];

test.each([
  [
    "steps",
    () => named("{{range 100000}}{{range 100000}}{{end}}{{end}}"),
    /metadata.name: 1:\d+: .*budget of steps/,
  ],
  [
    "bytes",
    () => named('{{$l := list}}{{range 9999}}{{$l = append $l (repeat 1000000 "a" | upper)}}{{end}}'),
    /metadata.name: 1:\d+: .*budget of bytes/,
  ],
  ["one value", () => named("{{until 900000000}}"), /metadata.name: 1:\d+: .*(budget of bytes|8 MiB)/],
  ["nested controls", () => named("{{if 1}}".repeat(100_000)), /metadata.name: 1:\d+: .*nesting exceeds 500/],
  [
    "copies of a template",
    () => applicationSet(MANY, { template: { info: ["{{1}}", ...times(20_000, () => 0)] } }),
    /row \d+ of spec.generators\[0\].matrix: template.*budget of bytes/,
  ],
  [
    "what is generated",
    () => applicationSet(MANY, { metadata: { annotations: { a: "x".repeat(MB) } } }),
    /spec.generators: the template, once for each row, exceeds 1024 MB/,
  ],
  [
    "rows",
    () => applicationSet([matrix(rowsOf(5000), rowsOf(5001))]),
    /\[0\].matrix: gives more than 250000 rows/,
  ],
  [
    "wide rows",
    () => applicationSet([matrix(rowsOf(400, 100), rowsOf(500))]),
    /\[0\].matrix: the rows hold more than 10000000 fields/,
  ],
])("a set past the limit for %s", async (_name, set, says) => {
  expect(await refusal("generate", { in: set() })).toMatch(says);
});

test.each([
  ["rows", () => `[${"{},".repeat(250_001)}]`, "gives more than 250000 rows"],
  [
    "flat keys",
    () => `? ${"k".repeat(10_000)}\n: [${"0,".repeat(100_000)}]`,
    "the rows hold more than 10000000 fields",
  ],
])("a generator's file past the limit for %s", async (_name, content, says) => {
  const files = { in: applicationSet([fromFiles], { goTemplate: false }), "repo/a.yaml": content() };
  expect(await refusal("generate", files)).toContain(`spec.generators[0].git: ${says}`);
});

describe("a Git server", () => {
  const ID = "1".repeat(40);
  const zeros = Buffer.alloc(8 * MB);
  const onZeros = (copies, mark) =>
    entry(REF_DELTA, delta(zeros.length, [...times(copies, () => [0, zeros.length]), Buffer.of(mark)]), {
      base: Buffer.from(idOf("blob", zeros), "hex"),
    });
  const sending = (entries, count?) => ({ fetch: [sideBand(packOf(entries, count))] });

  function wideTree() {
    const tree = Buffer.from(times(500_001, (i) => `100644 ${i}\0${"x".repeat(20)}`).join(""));
    const commit = Buffer.from(`tree ${idOf("tree", tree)}\n`);
    return { ...sending([entry(COMMIT, commit), entry(TREE, tree)]), head: idOf("commit", commit) };
  }

  test.each([
    ["a reply", () => ({ fetch: times(40, () => zeros) }), "the server's reply exceeds the limit of 256 MB"],
    [
      "refs",
      () => ({ refs: ["0004".repeat(10 * MB)] }),
      "the refs that the server lists exceed the limit of 1000000",
    ],
    ["objects", () => sending([], 2 ** 32 - 1), "the objects in a pack exceed the limit of 1000000"],
    [
      "an object",
      () => sending([entry(BLOB, zeros, { size: 2 ** 40 })]),
      "a Git object exceeds the limit of 64 MB",
    ],
    [
      "an object's stated size",
      () => sending([entry(BLOB, zeros, { size: 9 })]),
      "does not unpack to its stated size",
    ],
    [
      "a delta",
      () => sending([entry(BLOB, zeros), onZeros(10_000, 0)]),
      "a Git object exceeds the limit of 64 MB",
    ],
    [
      "deltas in all",
      () => sending([entry(BLOB, zeros), ...times(250, (i) => onZeros(7, i))]),
      "the unpacked repository exceeds the limit of 512 MB",
    ],
    ["a tree", wideTree, "the entries of a Git tree exceed the limit of 500000"],
  ])("past the limit for %s", async (_name, replies, says) => {
    const { head = ID, refs = [packet(`${head} HEAD\n`), "0000"], fetch } = replies();
    const { url } = await serve(async (request, response) => {
      const asked = await text(request);
      response.setHeader("content-type", "application/x-git-upload-pack-advertisement");
      const reply = !asked ? [packet("version 2\n"), "0000"] : asked.includes("ls-refs") ? refs : fetch;
      Readable.from(reply).pipe(response);
    });
    const message = await refusal("render", {
      in: application("shop", { repoURL: `${url}/a.git`, path: "." }),
    });
    expect(message).toContain("Application argocd/shop: ");
    expect(message).toContain(says);
  });
});

test("the service refuses bodies past the limits, and still guards a review of any depth", async () => {
  const repository = await (await startForge()).repository();
  await repository.commit({ "shop/a.yaml": configMap("a", { key: "git" }) });
  const dev = await startDev({ data: temporaryFolder(), env: { ...SECRETS, NODE_OPTIONS: CAP } });
  onTestFinished(() => dev.stop());

  expect((await dev.api("POST", "/resources", "#".repeat(6 * MB + 1))).status).toBe(413);
  for (const [path, body, error] of [
    ["/resources", aliases(30), "body:1: aliases expand the document too far"],
    ["/resources", `a: ${nested(MB)}`, "body:1: nesting exceeds 200 levels"],
    ["/hosts", nested(MB), "body:1: nesting exceeds 200 levels"],
  ])
    expect(await dev.api("POST", path, body)).toMatchObject({ status: 400, body: { error } });

  await dev.register(application("shop", { repoURL: repository.url, path: "shop" }));
  const path = `/admission/in-cluster/${await dev.token()}/validate`;
  const holding = (key) => ({ ...configMap("a", { key }), extra: "DEEP", int64: 2n ** 62n });
  for (const [key, allowed] of [
    ["git", true],
    ["edited", false],
    ["DEEP", false],
  ]) {
    const body = stream(review(holding("git"), holding(key))).replaceAll('"DEEP"', nested(100_000));
    const { response } = (await dev.send("POST", path, { body })).body;
    expect(response, key).toMatchObject({ allowed });
    expect(response.warnings).toBeUndefined();
  }
});
