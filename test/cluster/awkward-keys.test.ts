import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { getApplication } from "../../lib/service/state/application-status.ts";
import { CLI } from "../support/dev.ts";
import { configMap, review, secret, stream } from "../support/fixtures.ts";
import { run, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { startForge, temporaryFolder } from "../support/repositories.ts";
import { outcomes, startService, tableText } from "../support/service.ts";
import { applicationSet, applications, clusterSecret, list, matrix, merge } from "../support/sets.ts";
import { openCrd, startSyncedCluster } from "../support/synced-cluster.ts";

// Names that every JavaScript object answers to. Results are compared as text, since matchers skip some of them.
const KEYS = ["__proto__", "constructor", "toString", "hasOwnProperty"];
const each = (value) => Object.fromEntries(KEYS.map((key) => [key, value]));
const sorted = (map) => JSON.stringify(Object.entries(map).sort());
const thing = (spec) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a" }, spec });

const INHERITED = Object.getOwnPropertyNames(Object.prototype);
afterEach(() => expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(INHERITED));

function cli(files, ...args) {
  const cwd = temporaryFolder();
  for (const [name, objects] of Object.entries(files)) writeFileSync(join(cwd, name), stream(...objects));
  return run(process.execPath, [CLI, ...args, "-o", "json"], { cwd });
}

test.each(KEYS)("%s is a parameter, a merge key and a value's name", async (key) => {
  for (const goTemplate of [true, false]) {
    const tag = (name) => (goTemplate ? `{{.${name}}}` : `{{${name}}}`);
    const base = matrix(list({ [key]: "a" }, { [key]: "b" }), {
      clusters: { values: { [key]: "v" }, selector: { matchLabels: { env: "prod" } } },
    });
    const generator = {
      ...merge([key], { matrix: base.matrix }, list({ [key]: "b", name: "merged" })),
      // Kubernetes allows no label key that starts with an underscore.
      selector: {
        matchExpressions: [{ key: "toString", operator: key === "toString" ? "Exists" : "DoesNotExist" }],
      },
    };
    const generated = await applications([generator], {
      goTemplate,
      clusters: [clusterSecret("prod", { env: "prod" })],
      metadata: { annotations: { [key]: `${tag(key)} ${tag(`values.${key}`)}` } },
    });
    expect(
      generated.map(({ metadata }) => `${metadata.name} ${JSON.stringify(metadata.annotations)}`),
    ).toEqual([`prod {"${key}":"a v"}`, `merged {"${key}":"b v"}`]);
  }
});

test("a template patch sets and removes them", async () => {
  const patched = async (annotations, value) => {
    const templatePatch = JSON.stringify({ metadata: { annotations: each(value) } }, null, 1);
    const [{ metadata }] = await applications([list({ name: "a" })], {
      metadata: { annotations },
      templatePatch,
    });
    return sorted(metadata.annotations);
  };
  expect(await patched({ a: "1" }, "2")).toBe(sorted({ a: "1", ...each("2") }));
  expect(await patched({ a: "1", ...each("2") }, null)).toBe(sorted({ a: "1" }));
});

test("diff sees them come, change and go", async () => {
  const objects = (name, data) => [
    configMap(name, data),
    secret(name, { data }),
    { ...thing({ data }), metadata: { name } },
  ];
  const [one, two] = [each(btoa("1")), each(btoa("2"))];
  const side = (added, changed, removed) =>
    Object.entries({ added, changed, removed, same: one }).flatMap(([name, data]) =>
      objects(name, { a: "YQ==", ...data }),
    );
  const files = { old: side({}, one, one), new: side(one, two, {}) };
  const { resources } = JSON.parse((await cli(files, "diff", "old", "new")).stdout);
  expect(resources).toHaveLength(12);
  for (const { kind, name, changes } of resources)
    expect(changes.map(({ path }) => path.split(".").at(-1)).sort(), `${kind} ${name}`).toEqual(
      name === "same" ? [] : KEYS.toSorted(),
    );
});

test("merge owns them, finds their conflicts and prunes them", async () => {
  const apply = (manager, spec, live?) =>
    cli(
      { config: [thing(spec)], crd: [openCrd("Thing")], live: live ? [live] : [] },
      ...["merge", "config", "--crd", "crd", "--manager", manager, ...(live ? ["--live", "live"] : [])],
    );
  const { object } = JSON.parse(succeeded(await apply("one", { a: 1, ...each(1) })));
  expect(sorted(object.spec)).toBe(sorted({ a: 1, ...each(1) }));
  const { conflicts } = JSON.parse((await apply("two", each(2), object)).stdout);
  expect(conflicts.map(({ path }) => path).sort()).toEqual(KEYS.map((key) => `.spec.${key}`).sort());
  expect(sorted(JSON.parse(succeeded(await apply("one", { a: 1 }, object))).object.spec)).toBe(
    sorted({ a: 1 }),
  );
});

test("they go from a generator's file and YAML through the store to the guard's verdict", async () => {
  const [service, repository] = [await startService(), await (await startForge()).repository()];
  const yaml = (kind, field, value) =>
    `apiVersion: v1\nkind: ${kind}\nmetadata: {name: constructor}\n${field}:\n${KEYS.map((key) => `  ${key}: ${value}\n`).join("")}`;
  await repository.commit({
    "row.yaml": "__proto__: { toString: constructor }",
    "__proto__/map.yaml": yaml("ConfigMap", "data", "git"),
    "__proto__/secret.yaml": yaml("Secret", "stringData", "CANARY"),
    "__proto__/thing.json": JSON.stringify(thing(each(each("git")))),
  });
  const set = applicationSet([{ git: { repoURL: repository.url, files: [{ path: "row.yaml" }] } }], {
    metadata: {
      name: "{{.__proto__.toString}}",
      annotations: { "driftgate.io/guard": "enforce", ...each("kept") },
    },
    source: { repoURL: repository.url, path: "__proto__" },
  });
  expect(outcomes(await service.register(set)).constructor).toBe("planned");
  const { metadata } = await getApplication(service.ports.store, "argocd/constructor");
  expect(sorted(metadata.annotations)).toBe(sorted(set.spec.template.metadata.annotations));

  for (const [make, value] of [
    [(data) => configMap("constructor", data), "git"],
    [(data) => secret("constructor", { data }), btoa("CANARY")],
    [thing, each("git")],
  ]) {
    const verdict = (fields) => service.admit(review(make(each(value)), make(fields)));
    expect(await verdict({ ...each(value), valueOf: "ZWRpdA==" })).toEqual({ uid: "7f0c", allowed: true });
    for (const key of KEYS) {
      const { [key]: _, ...rest } = each(value);
      for (const fields of [rest, { ...rest, [key]: "ZWRpdA==" }])
        expect((await verdict(fields)).status?.message, key).toContain(`.${key}`);
    }
  }
  expect(await tableText(service.table)).not.toMatch(new RegExp(`CANARY|${btoa("CANARY")}`));
});

describeWith(...KUBERNETES)("on a real API server", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
  });

  test("sync applies, heals and prunes them", async () => {
    const shop = await cluster.startShop();
    const map = configMap("constructor", each("git"));
    const data = async () => sorted((await shop.get(map)).data);
    await shop.register([map], { automated: { prune: true, selfHeal: true } });
    expect(await data()).toBe(sorted(each("git")));
    expect(await shop.writesOf(() => shop.push([map, configMap("other")]))).toEqual([
      "apply configmaps/other",
    ]);

    await shop.patch(map, { data: { ["__proto__"]: "edited" } });
    expect(await data()).toContain("edited");
    await shop.sync();
    expect(await data()).toBe(sorted(each("git")));

    await shop.push([configMap("other")]);
    expect(await shop.existing(map)).toEqual([]);
  });
});
