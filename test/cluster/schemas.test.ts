import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createClusterClient } from "../../lib/adapters/cluster/client.ts";
import { readEntries } from "../../lib/apply/merge/managers.ts";
import { schemaChanges } from "../../lib/apply/merge/schema-change.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { getObjects } from "../../lib/service/queries/applications.ts";
import { CLI } from "../support/dev.ts";
import { application, argoSecret } from "../support/fixtures.ts";
import { predict } from "../support/merge.ts";
import { connect } from "../support/merge-server.ts";
import { eventually, run, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { createCheckout, startForge, temporaryFolder } from "../support/repositories.ts";
import { cactus, cactusCrd, FIELDS } from "../support/schemas.ts";
import { startService } from "../support/service.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

describeWith(...KUBERNETES)("schemas on a real API server", () => {
  let kubernetes, api, config;
  beforeAll(async () => {
    kubernetes = await useKubernetes();
    api = connect(kubernetes);
    const caData = btoa(readFileSync(kubernetes.tls.certificate, "utf8"));
    config = JSON.stringify({ bearerToken: "admin", tlsClientConfig: { caData } });
  });
  afterAll(() => {
    api?.close();
  });

  const kindsIn = (apiVersion) => createClusterClient({ server: kubernetes.url, config }).kinds(apiVersion);

  /** Waits until the cluster gives the very kind that the CRD does. */
  async function install(field, group) {
    const crd = cactusCrd(field, { group });
    const applied = await api.write("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      op: "apply",
      config: crd,
      manager: "test",
    });
    expect(applied).toHaveProperty("object");
    const kind = createCatalog([crd])(cactus(null, group));
    await eventually("the schema", async () => {
      expect((await kindsIn(`${group}/v1`)).get("Cactus")).toEqual(kind);
      return true;
    });
    return kind;
  }

  /** Applies each manager's value under one schema, installs the other, and says what would be warned of. */
  async function change(group, from, to, applies) {
    const apply = (manager, x) =>
      api.write(`/apis/${group}/v1/cacti`, { op: "apply", config: cactus(x, group), manager });
    const before = (await install(from, group)).schema;
    let object;
    for (const [manager, x] of Object.entries(applies)) ({ object } = await apply(manager, x));
    const after = (await install(to, group)).schema;
    const warnedOf = (live) =>
      schemaChanges({ before, after, object: live, entries: readEntries(live).entries });
    return { apply, warnedOf, changes: warnedOf(object) };
  }

  test("an application's kind comes from the cluster, and a group that it lacks is no failure", async () => {
    const { schemaId } = await install(FIELDS.byName, "example.test");
    expect(await kindsIn("absent.example.test/v1")).toEqual(new Map());
    const [service, repository] = [await startService(), await (await startForge()).repository()];
    await repository.commit({ "plants/spike.yaml": cactus([]) });
    await service.register(
      argoSecret("cluster", "real", { name: "real", server: kubernetes.url, config }),
      application("plants", { repoURL: repository.url, path: "plants" }, { destination: { name: "real" } }),
    );
    const { objects } = await getObjects(service.ports.store, "argocd/plants");
    expect(objects).toMatchObject([{ schema: "crd", schemaId, schemaFrom: "cluster" }]);
  });

  const [HTTP, DNS] = [
    { name: "http", port: 80 },
    { name: "dns", port: 53 },
  ];
  const STRANDING = [
    { kind: "granular", from: FIELDS.list, to: FIELDS.set, both: ["a", "b"] },
    { kind: "rekeyed", from: FIELDS.byName, to: FIELDS.byPort, both: [HTTP, DNS] },
  ];

  test.each(STRANDING)("$kind: an item that is dropped stays", async ({ kind, from, to, both }) => {
    const { apply, changes } = await change(`${kind}.example.test`, from, to, { one: both });
    expect(changes).toMatchObject([{ kind, managers: ["one"], stranded: { length: 2 } }]);
    expect((await apply("one", [both[0]])).object.spec.x).toEqual(both);
  });

  test.each(STRANDING)("$kind: the proposed repair works", async ({ kind, from, to, both }) => {
    const { apply, warnedOf } = await change(`${kind}.repair.example.test`, from, to, { one: both });
    expect(warnedOf((await apply("one", both)).object)).toEqual([]);
    expect((await apply("one", [both[0]])).object.spec.x).toEqual([both[0]]);
  });

  const PARTS = { one: { a: "1" }, two: { b: "2" } };

  test("atomic: the co-owners conflict", async () => {
    const { apply, changes } = await change("atomic.example.test", FIELDS.map, FIELDS.atomicMap, PARTS);
    expect(changes).toMatchObject([{ kind: "atomic", managers: ["one", "two"] }]);
    expect(await apply("one", PARTS.one)).toEqual({ conflicts: [{ manager: "two", path: ".spec.x" }] });
  });

  test("atomic and open: the other's part is replaced without a conflict", async () => {
    const { apply, changes } = await change("open.example.test", FIELDS.open, FIELDS.atomicOpen, PARTS);
    expect(changes).toMatchObject([{ kind: "atomic-open", managers: ["one", "two"] }]);
    expect((await apply("one", PARTS.one)).object.spec.x).toEqual(PARTS.one);
  });

  test("a claim on null does not come to own what another puts there", async () => {
    const { apply, warnedOf } = await change("null.example.test", FIELDS.list, FIELDS.set, { one: null });
    expect(warnedOf((await apply("two", ["a", "b"])).object)).toEqual([]);
    expect((await apply("two", ["b"])).object.spec.x).toEqual(["b"]);
  });
});

function driftgate(files, ...args) {
  const cwd = temporaryFolder();
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(cwd, name), JSON.stringify(content));
  return run(process.execPath, [CLI, ...args, "-o", "json"], { cwd });
}

test("merge --previous-crd warns, and predicts as it does without", async () => {
  const [old, crd] = [cactusCrd(FIELDS.list), cactusCrd(FIELDS.set)];
  const live = predict({ crd: old, config: cactus(["a", "b"]), manager: "me" }).object;
  const merge = (...args) =>
    driftgate(
      { old, crd, live, config: cactus(["a"]) },
      ..."merge config --manager me --live live".split(" "),
      ...args,
    );
  const result = await merge("--crd", "crd", "--previous-crd", "old");
  const { object, warnings } = JSON.parse(succeeded(result));
  expect(object.spec.x).toEqual(["a", "b"]);
  expect(warnings).toEqual([expect.stringMatching(/^Cactus spike: spec.x .*\[="b"\]: "me"/)]);
  expect(result.stderr).toBe(`driftgate: warning: ${warnings[0]}\n`);
  expect(await merge("--previous-crd", "old")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a --crd"),
  });
});

test("render takes a kind's scope from --crd, or from another application on the cluster", async () => {
  const [repoURL, crd] = ["https://git.example.test/deploy", cactusCrd(FIELDS.list)];
  const checkout = await createCheckout(temporaryFolder());
  await checkout.commit({ "crds/crd.yaml": crd, "plants/spike.yaml": cactus([]) });
  const app = (path, spec?) => application(path, { repoURL, path }, spec);
  const files = {
    crd,
    plants: app("plants"),
    crds: app("crds"),
    away: app("crds", { destination: { name: "eu" } }),
  };
  async function namespaceWith(...args) {
    const result = await driftgate(
      files,
      "render",
      "plants",
      ...args,
      "--repo",
      `${repoURL}=${checkout.folder}`,
    );
    return JSON.parse(succeeded(result)).find(({ kind }) => kind === "Cactus").metadata.namespace;
  }
  expect(await namespaceWith("away")).toBe("shop");
  expect(await namespaceWith("crds")).toBeUndefined();
  expect(await namespaceWith("--crd", "crd")).toBeUndefined();
});
