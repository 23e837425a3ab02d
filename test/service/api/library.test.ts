import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dependencies, diff, generate, InputError, merge, parse } from "../../../lib/api/index.ts";
import { component, configuration, offers, takes } from "../../support/dependencies.ts";
import { CLI } from "../../support/dev.ts";
import { application, configMap, deployment, secret, stream } from "../../support/fixtures.ts";
import { run } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { applicationSet, clusterSecret, list, REPOSITORY } from "../../support/sets.ts";

const PASSWORD = "correct-horse-battery";
const read = (file) => parse(readFileSync(file, "utf8"), file);
const [CRD] = read("examples/database/manifests/definition.yaml");
const names = ({ applications }) => applications.map(({ metadata }) => metadata.name);

function frozen(value) {
  if (typeof value === "object" && value !== null)
    for (const child of Object.values(Object.freeze(value))) frozen(child);
  return value;
}

/** A list of objects among `args` becomes a file. */
async function cli(...args) {
  const folder = temporaryFolder();
  const words = args.map((argument, index) => {
    if (!Array.isArray(argument)) return argument;
    writeFileSync(join(folder, `${index}.yaml`), stream(...argument));
    return join(folder, `${index}.yaml`);
  });
  return JSON.parse((await run(process.execPath, [CLI, ...words, "-o", "json"])).stdout);
}

describe("the answer is the command's, and no argument is changed", () => {
  test("generate", async () => {
    const manifests = frozen(read("examples/fleet/set.yaml"));
    const { applications } = await generate(manifests);
    expect(applications).toHaveLength(4);
    expect(applications).toEqual(await cli("generate", manifests));
  });

  test("diff's findings and consequences", async () => {
    const old = frozen([deployment()]);
    const next = frozen([
      deployment({ image: "web:2", container: { securityContext: { privileged: true } } }),
    ]);
    const { findings, consequences } = await diff(old, next);
    expect(findings).toMatchObject([{ code: "privileged", object: { kind: "Deployment", name: "web" } }]);
    expect(consequences).toMatchObject([{ type: "image", old: "web:1", new: "web:2" }, { type: "restart" }]);
    expect(await cli("diff", old, next)).toMatchObject({ findings, consequences });
  });

  test("diff", async () => {
    const old = frozen([
      deployment(),
      configMap("gone"),
      configMap("kept"),
      secret("api", { stringData: { a: "1" } }),
    ]);
    const moved = {
      ...deployment({ replicas: 4 }).spec,
      selector: { matchLabels: { app: "web" }, matchExpressions: [{ key: "app", operator: "Exists" }] },
    };
    const next = frozen([
      { ...deployment(), spec: moved },
      configMap("new"),
      old[2],
      secret("api", { stringData: { a: "2" } }),
    ]);
    const { resources } = await diff(old, next, { namespace: "shop" });
    expect(resources.map(({ action }) => action).sort()).toEqual([
      "create",
      "delete",
      "replace",
      "same",
      "update",
    ]);
    expect((await cli("diff", old, next, "-n", "shop")).resources).toMatchObject(resources);
    expect(JSON.stringify(resources)).not.toMatch(/"(?:file|steps|oldIndex|replacement)"/);
  });

  test("merge", async () => {
    const live = frozen(merge(frozen(deployment({ replicas: 5 })), { manager: "autoscaler" }).object);
    const { conflicts } = merge(deployment(), { manager: "ci", live });
    expect(conflicts).toEqual([{ manager: "autoscaler", path: ".spec.replicas" }]);
    expect({ conflicts }).toEqual(await cli("merge", [deployment()], "--manager", "ci", "--live", [live]));
  });
});

describe("generate", () => {
  const files = (path) =>
    applicationSet([{ git: { repoURL: REPOSITORY, revision: "main", files: [{ path }] } }]);

  test("a Git generator reads the given files, under any spelling of the URL", async () => {
    const repositories = {
      "git@git.example.test:deploy": { "a/app.json": '{"name":"é"}', "b/app.yaml": "name: b" },
    };
    expect(names(await generate([files("*/app.yaml")], { repositories }))).toEqual(["b"]);
    expect(await generate([files("*/app.json")], { repositories })).toMatchObject({
      applications: [{ metadata: { name: "é" } }],
      warnings: [expect.stringMatching(/^manifests\[0\]: ApplicationSet /)],
    });
  });

  test("clusters feed their generator, and make an unknown destination an error", async () => {
    const clusters = [clusterSecret("prod", { stage: "prod" }), clusterSecret("test")];
    const selecting = applicationSet([{ clusters: { selector: { matchLabels: { stage: "prod" } } } }]);
    expect(names(await generate([selecting], { clusters }))).toEqual(["prod"]);
    await expect(generate(read("examples/fleet/set.yaml"), { clusters })).rejects.toThrow(/prod-eu/);
  });

  test("a plain Application's destination is not checked", async () => {
    const plain = application(
      "shop",
      { repoURL: REPOSITORY, path: "shop" },
      { destination: { name: "unknown" } },
    );
    expect(names(await generate([plain], { clusters: [] }))).toEqual(["shop"]);
  });

  test("a remote generator is unsupported, and is never an empty list", async () => {
    const pullRequest = { gitea: { api: "http://127.0.0.1:1", owner: "shop", repo: "deploy" } };
    await expect(generate([applicationSet([{ pullRequest }])])).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("needs the network"),
    });
  });
});

describe("merge", () => {
  const live = merge(deployment({ replicas: 5 }), { manager: "autoscaler" }).object;

  test.each([{ force: true }, { update: true }])("%o takes the field", (how) => {
    expect(merge(deployment(), { manager: "ci", live, ...how }).object.spec.replicas).toBe(3);
  });

  test("a kind without a schema is a warning, until its CRD is given", () => {
    const [database] = read("examples/database/manifests/database.yaml");
    expect(merge(database, { manager: "ci" }).warnings).toEqual([
      expect.stringMatching(/no schema.*pass crds/),
    ]);
    expect(merge(database, { manager: "ci", crds: [CRD] }).warnings).toEqual([]);
  });

  test("an immutable field is left to diff", async () => {
    const { object: live } = merge(deployment(), { manager: "ci" });
    const selector = { matchLabels: { app: "web" }, matchExpressions: [{ key: "app", operator: "Exists" }] };
    const next = { ...deployment(), spec: { ...deployment().spec, selector } };
    expect(merge(next, { manager: "ci", live }).outcome).toBe("merged");
    expect((await diff([deployment()], [next])).resources).toMatchObject([{ action: "replace" }]);
  });

  test("another library's objects fit: instances, dates and undefined fields", () => {
    const metadata = { name: "a", labels: undefined, creationTimestamp: new Date(0) };
    const typed = Object.assign(new (class ConfigMap {})(), configMap("a", { k: "v" }), { metadata });
    const { object } = merge(typed, { manager: "ci", live: typed, update: true });
    expect(object.metadata).toStrictEqual({ name: "a", creationTimestamp: "1970-01-01T00:00:00.000Z" });
  });
});

test("a diff holds neither a Secret's value nor its digest, even where another object repeats it", async () => {
  const release = (password) => [
    secret("api", { stringData: { password } }),
    configMap("url", { url: `db://a:${password}@db` }),
  ];
  const result = await diff(release(`${PASSWORD}-1`), release(`${PASSWORD}-2`));
  expect(result.resources.map(({ action }) => action)).toEqual(["update", "update"]);
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`${PASSWORD}|${btoa(PASSWORD)}|hmac:`));
});

test("a repeated object is a warning that names both places", async () => {
  expect((await diff([], [configMap("a"), configMap("a")])).warnings).toEqual([
    "next[1]: ConfigMap a is in next[0] too; the last one counts",
  ]);
});

describe("dependencies", () => {
  const consumer = configMap("consumer", {}, { annotations: takes("key", ["data.key"]) });

  test("a consumer is held until its source is ready", () => {
    const manifests = frozen(
      ["web", "database"].flatMap((name) => read(`examples/database/manifests/${name}.yaml`)),
    );
    const web = (phase) => {
      const live = [{ ...manifests[2], status: { phase, host: "db-0" } }];
      const { objects } = dependencies(manifests, { namespace: "shop", live, crds: [CRD] });
      expect(objects.map(({ object }) => object.kind)).toEqual(["Database", "Deployment", "Service"]);
      return objects[1];
    };
    expect(web("Creating")).toMatchObject({
      held: true,
      unsatisfied: [{ state: "waiting", output: "database-host" }],
    });
    expect(web("Ready").held).toBe(false);
    expect(web("Ready").object.spec.template.spec.containers[0].env[0].value).toBe("db-0");
  });

  test("a Secret's value goes into the object, and into no reason", () => {
    const resolve = (conditions) => {
      const source = secret("api", {}, { annotations: offers("key", "stringData.key", { conditions }) });
      const live = [secret("api", { data: { key: btoa(PASSWORD) } })];
      return dependencies([consumer, source], { namespace: "shop", live }).objects[1];
    };
    expect(resolve([]).object.data).toEqual({ key: PASSWORD });
    const unmet = resolve([{ op: "eq", value: "other" }]);
    expect(unmet.held).toBe(true);
    expect(JSON.stringify(unmet)).not.toContain(PASSWORD);
  });

  test("an OAM configuration is expanded", () => {
    const manifests = [component("web", deployment()), configuration([{ componentName: "web" }])];
    expect(dependencies(manifests, { namespace: "shop" }).objects).toMatchObject([
      { object: { kind: "Deployment" } },
    ]);
  });
});

const looped = configMap("a");
looped.data.self = looped;
const A = [configMap("a")];
const set = applicationSet([list({ name: "a" })]);

test.each([
  [() => diff("kind: A", A), /^old: expected an array.*parse\(\)/],
  [() => diff(A, [null]), /^next\[0\]: expected a Kubernetes object/],
  [() => diff(A, [undefined]), /^next\[0\]: expected JSON, found undefined/],
  [() => diff(A, [looped]), /^next\[0\]: holds itself/],
  [() => diff(A, [configMap("a", new Map())]), /found a Map/],
  [() => diff(A, [deployment({ replicas: Number.NaN })]), /found NaN/],
  [() => diff(A, [deployment({ replicas: "many" })]), /^next\[0\]: Deployment shop\/web: .*spec\.replicas/],
  [
    () => diff(A, [secret("a", { data: { key: `${PASSWORD}!` } })]),
    /^next\[0\]: Secret a: data\.key is not base64$/,
  ],
  [() => diff(A, A, { crd: [] }), /^options: .*"crd"/],
  [() => diff(A, A, { crds: A }), /^crds\[0\]: ConfigMap a: expected a CustomResourceDefinition/],
  [() => merge(A[0]), /^options: manager/],
  [() => merge(A, { manager: "ci" }), /^config: expected a Kubernetes object/],
  [() => merge(A[0], { manager: "ci", live: configMap("b") }), /^config: metadata\.name differs/],
  [() => generate(A), /no ApplicationSet or Application/],
  [() => generate([set, application("a", {})]), /^manifests\[1\]: .* duplicate of one from manifests\[0\]: /],
  [
    () =>
      generate([
        applicationSet([{ git: { repoURL: REPOSITORY, revision: "main", files: [{ path: "*" }] } }]),
      ]),
    /give the files of https:/,
  ],
  [() => generate([set], { repositories: { [REPOSITORY]: { "../a": "" } } }), /is not a path from the root/],
  [
    () => generate([set], { repositories: { [`https://a:${PASSWORD}@git.example.test/a`]: 1 } }),
    /holds a password/,
  ],
  [() => dependencies(A, {}), /^options: namespace/],
  [
    () => dependencies([configMap("a", {}, { annotations: takes("b", []) })], { namespace: "a" }),
    /^manifests\[0\]: .*unknown output "b"/,
  ],
  [() => parse("a: [", "app.yaml"), /^app\.yaml:\d/],
  [() => parse(Buffer.from("")), /^text: expected a string/],
])("bad input %# is an InputError that names its place", async (call, says) => {
  const error = await (async () => call())().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error).toMatchObject({ code: "invalid", message: expect.stringMatching(says) });
  expect(error.stack).not.toContain(PASSWORD);
});
