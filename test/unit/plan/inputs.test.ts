import { describe, expect, test } from "vitest";
import { parseInstallation } from "../../../lib/argo/installation/installation.ts";
import { stringifyJson } from "../../../lib/base/json.ts";
import { maskObjects } from "../../../lib/desired/objects/combine.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { objectKey } from "../../../lib/kube/identity.ts";
import { diffApplication } from "../../../lib/plan/application.ts";
import { ownershipFromLive } from "../../../lib/plan/ownership/live.ts";
import { input, linked, lookAmong, offering, taking, thing } from "../../support/dependencies.ts";
import { application, configMap, DIGEST_KEY, deployment, secret } from "../../support/fixtures.ts";

const HOST = [{ name: "host", fieldPath: "status.host" }];
const db = (size = 1, outputs = HOST) => offering(thing("Database", "db", { spec: { size } }), outputs);
const liveDb = (host) => ({ ...db(), status: { host } });
const settings = (data = {}, more = {}) =>
  taking({ ...configMap("settings", data), ...more }, [input("host", ["data.host"])]);
const READY = "Database shop/db is ready with status.host";
const UPDATED = "Database shop/db is updated and ready with status.host";
const ENV = "spec.template.spec.containers[0].env";

/** With `live`, the cluster has those objects and no others. */
async function plan(before, after, live?) {
  const kindOf = createCatalog([...before, ...after]);
  const [old, next] = [before, after].map((manifests) => ({
    application: application("shop", {}),
    server: "https://cluster.test",
    objects: maskObjects(linked(...manifests), DIGEST_KEY),
    kindOf,
  }));
  const read = [...next.objects, ...old.objects].map((object) => {
    const { kind, metadata } = object.manifest;
    const found = live?.find((each) => each.kind === kind && each.metadata.name === metadata.name);
    const base = old.objects.includes(object) ? object : undefined;
    const seen = ownershipFromLive(found, base, kindOf(object.manifest), {
      digestKey: DIGEST_KEY,
      ignored: [],
    });
    return { id: objectKey(object.manifest), found, seen };
  });
  const liveState = live && {
    restsOn: "live",
    seen: new Map(read.map(({ id, seen }) => [id, seen])),
    live: new Map(read.map(({ id, found }) => [id, found])),
    lookFor: () => lookAmong(...live),
  };
  const diff = await diffApplication({ old, next, installation: parseInstallation([]), liveState });
  const of = (name) => diff.resources.find((resource) => resource.name === name);
  return {
    ...diff,
    notes: diff.warnings.map(({ message }) => message),
    of,
    actions: Object.fromEntries(diff.resources.map(({ name, action }) => [name, action])),
    changesOf: (name) => of(name).changes.filter(({ steps }) => steps[0] !== "metadata"),
  };
}

describe("an input that is not met", () => {
  test("is an unknown that names its source, and is listed", async () => {
    const { changesOf, unsatisfied } = await plan([], [db(), settings()]);
    expect(changesOf("settings")).toMatchObject([
      { new: { host: `(known once ${READY})` }, waitsFor: [READY] },
    ]);
    expect(unsatisfied).toEqual([
      {
        reason: "host, from Database shop/db: this change creates it",
        state: "waiting",
        output: "host",
        from: { apiVersion: "example.com/v1", kind: "Database", name: "db", fieldPath: "status.host" },
        to: { apiVersion: "v1", kind: "ConfigMap", name: "settings", fieldPaths: ["data.host"] },
      },
    ]);
  });

  test("is unreadable from Git alone, and waiting where the cluster says so", async () => {
    const both = [db(), settings()];
    expect((await plan(both, both)).unsatisfied).toMatchObject([{ state: "unreadable" }]);
    expect((await plan(both, both, [db()])).unsatisfied).toMatchObject([
      { state: "waiting", reason: expect.stringContaining("status.host not found") },
    ]);
  });

  test.each([
    { name: "below", target: "spec.selector.matchLabels.app" },
    { name: "at", target: "spec.selector" },
    { name: "above", target: "spec" },
  ])("$name an immutable field may replace", async ({ target }) => {
    const { actions } = await plan(
      [db(), deployment()],
      [db(), taking(deployment(), [input("host", [target])])],
    );
    expect(actions).toEqual({ web: "may-replace" });
  });

  test("may replace when it gives way to a value in Git, which may be the same", async () => {
    const fixed = { ...configMap("settings", { host: "db-0" }), immutable: true };
    const { of, changesOf } = await plan([db(), settings({}, { immutable: true })], [db(), fixed]);
    expect(of("settings").action).toBe("may-replace");
    expect(changesOf("settings")).toMatchObject([{ path: "data.host", new: "db-0" }]);
    expect(changesOf("settings")[0]).not.toHaveProperty("old");
  });

  test("goes into a Secret's stringData beside the keys from Git", async () => {
    const plain = secret("api", { stringData: { token: "CANARY" } });
    const { changesOf } = await plan(
      [db(), plain],
      [db(), taking(plain, [input("host", ["stringData.host"])])],
    );
    expect(changesOf("api")).toMatchObject([{ path: "data.host", secret: true, waitsFor: [READY] }]);
  });

  test("shares a field with another", async () => {
    const outputs = [...HOST, { name: "port", fieldPath: "status.port" }];
    const web = taking(deployment(), [input("host", [ENV]), input("port", [`${ENV}[0].value`])]);
    const { changesOf } = await plan([db(1, outputs), deployment()], [db(1, outputs), web]);
    expect(changesOf("web").map(({ waitsFor }) => waitsFor.toSorted())).toEqual([
      [READY, "Database shop/db is ready with status.port"],
    ]);
  });
});

describe.each([
  { basis: "from Git alone", live: undefined },
  { basis: "while it waits", live: [db(), configMap("settings", { host: "db-0" })] },
  { basis: "once it is met", live: [liveDb("db-0"), configMap("settings", { host: "db-0" })] },
])("$basis, a consumer", ({ live }) => {
  const frozen = (data = {}, metadata = {}) =>
    taking({ ...configMap("settings", data, metadata), immutable: true }, [input("host", ["data.host"])]);

  test("is the same if its placeholder alone changes", async () => {
    expect(
      (await plan([db(), settings({ host: "a" })], [db(), settings({ host: "b" })], live)).actions,
    ).toEqual({});
  });

  test("shows only its own change", async () => {
    const { of } = await plan([db(), frozen()], [db(), frozen({}, { labels: { a: "b" } })], live);
    expect(of("settings")).toMatchObject({ action: "update", changes: [{ path: "metadata.labels" }] });
  });

  test("may change with its source", async () => {
    const { actions, changesOf } = await plan([db(1), frozen()], [db(2), frozen()], live);
    expect(actions).toEqual({ db: "update", settings: "may-replace" });
    expect(changesOf("settings")).toMatchObject([{ path: "data.host", waitsFor: [UPDATED] }]);
  });

  test("stays if its source only gains an output", async () => {
    const more = db(1, [...HOST, { name: "other" }]);
    expect((await plan([db(), settings()], [more, settings()], live)).actions).toEqual({ db: "update" });
  });
});

test("a change flows down a chain, and stops at a field that Git sets as before", async () => {
  const middle = offering(settings({ mode: "a" }), [
    { name: "relayed", fieldPath: "data.host" },
    { name: "mode", fieldPath: "data.mode" },
  ]);
  const rest = ["relayed", "mode"].map((name) => taking(configMap(name), [input(name, ["data.value"])]));
  const { actions } = await plan([...rest, middle, db(1)], [...rest, middle, db(2)]);
  expect(actions).toEqual({ db: "update", settings: "update", relayed: "update" });
});

test("a change to Git's part of a list shows, though an unknown is appended to it", async () => {
  const web = (value) =>
    taking(deployment({ container: { env: [{ name: "A", value }] } }), [input("host", [ENV])]);
  const { changesOf } = await plan([db(), web("1")], [db(), web("2")]);
  expect(changesOf("web")).toMatchObject([{ old: "1", new: "2" }]);
  expect((await plan([db(1), web("1")], [db(2), web("1")])).changesOf("web")).toMatchObject([
    { waitsFor: [UPDATED] },
  ]);
});

test("a CRD's immutable field is judged by the same rules", async () => {
  const rule = { "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const properties = { host: { type: "string", ...rule }, size: { type: "integer" } };
  const schema = { type: "object", properties: { spec: { type: "object", required: ["host"], properties } } };
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "clients.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Client", plural: "clients" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema } }],
    },
  };
  const client = (size) => taking(thing("Client", "c", { spec: { size } }), [input("host", ["spec.host"])]);
  const own = await plan([crd, db(), client(1)], [crd, db(), client(2)]);
  expect(own.of("c")).toMatchObject({ action: "update", changes: [{ path: "spec.size" }] });
  expect(own.of("c").warnings).toBeUndefined();
  expect((await plan([crd, db(1), client(1)], [crd, db(2), client(1)])).actions.c).toBe("may-replace");
});

describe("an input that is met", () => {
  test("shows its value", async () => {
    const before = configMap("settings", { host: "old" });
    const { changesOf, unsatisfied } = await plan(
      [db(), before],
      [db(), settings()],
      [liveDb("db-0"), before],
    );
    expect(changesOf("settings")).toMatchObject([{ path: "data.host", old: "old", new: "db-0" }]);
    expect(unsatisfied).toEqual([]);
  });

  test("may change if its source is taken over", async () => {
    const { changesOf, notes } = await plan([], [db(), settings()], [liveDb("db-0")]);
    expect(changesOf("settings")).toMatchObject([{ new: { host: "db-0" } }]);
    expect(notes).toEqual([expect.stringContaining("host is read from Database shop/db as it is now")]);
  });

  test("keeps its value when a new condition holds it up", async () => {
    const picky = db(1, [{ ...HOST[0], conditions: [{ op: "eq", value: "db-1" }] }]);
    const { actions, unsatisfied } = await plan(
      [db(), settings()],
      [picky, settings()],
      [liveDb("db-0"), settings({ host: "db-0" })],
    );
    expect(actions).not.toHaveProperty("settings");
    expect(unsatisfied).toMatchObject([{ state: "waiting" }]);
  });

  test("is no drift, and other fields still are", async () => {
    const both = [db(), settings({ host: "placeholder", mode: "a" })];
    const { drift } = await plan(both, both, [liveDb("db-0"), settings({ host: "db-0", mode: "b" })]);
    expect(drift).toMatchObject([{ path: "data.mode", git: '"a"', live: '"b"' }]);
  });
});

describe("a value from a Secret is in no plan", () => {
  const PASSWORD = [{ name: "password", fieldPath: "stringData.password" }];
  const vault = offering(secret("vault", {}), PASSWORD);
  const liveVault = { ...vault, data: { password: btoa("CANARY") } };
  const web = (args) =>
    taking(deployment({ container: { args } }), [
      input("password", ["spec.template.spec.containers[0].args[1]"]),
    ]);
  const isSafe = (result) =>
    expect(stringifyJson(result)).not.toMatch(new RegExp(`CANARY|${btoa("CANARY")}`));

  test("where it is written", async () => {
    const result = await plan([vault], [vault, web(["-p"])], [liveVault]);
    expect(result.changesOf("web")[0].waitsFor).toEqual([
      "the sync reads stringData.password from Secret shop/vault",
    ]);
    expect(result.unsatisfied).toEqual([]);
    isSafe(result);
  });

  test("in drift beside it", async () => {
    const both = [vault, web(["-p", ""])];
    const result = await plan(both, both, [liveVault, web(["-x", "CANARY"])]);
    expect(result.drift).toMatchObject([{ object: "Deployment shop/web" }]);
    isSafe(result);
  });

  const relay = offering(configMap("relay"), [
    { name: "host", fieldPath: "data.copy" },
    { name: "other", fieldPath: "data.copy", conditions: [{ op: "eq", value: "x" }] },
  ]);
  const fed = taking(relay, [input("password", ["data.copy"])]);
  const readers = [settings(), taking(configMap("picky"), [input("other")])];

  test.each([
    { name: "one object further", before: [vault, fed], after: [vault, fed] },
    { name: "where the change stops its flow", before: [vault, fed], after: [vault, relay] },
  ])("$name", async ({ before, after }) => {
    const result = await plan(
      before,
      [...after, ...readers],
      [liveVault, { ...fed, data: { copy: "CANARY" } }],
    );
    expect(result.unsatisfied).toMatchObject([{ output: "other", state: "waiting" }]);
    isSafe(result);
  });

  test("where Git repeats it in the source", async () => {
    const value = "CANARY-long-enough-password";
    const before = [
      secret("vault", { stringData: { password: value } }),
      { ...relay, data: { copy: value } },
    ];
    const result = await plan(before, [...before, ...readers], [before[1]]);
    expect(result.actions.settings).toBe("create");
    isSafe(result);
  });
});

describe("what is not known is not hidden", () => {
  test("a changed operation changes its store, and what reads the store", async () => {
    const store = (operations) => ({ apiVersion: "v1", kind: "ConfigMap", name: "store", operations });
    const toFieldPath = "data.config";
    const producer = (port) => {
      const host = { toFieldPath, toDataPath: "host", valueFrom: { fieldPath: "status.host" } };
      return db(1, [
        { name: "all", outputStore: store([host, { toFieldPath, toDataPath: "port", value: port }]) },
      ]);
    };
    const user = taking(configMap("user"), [
      { inputStore: store([{ toFieldPath, valueFrom: { fieldPath: toFieldPath } }]) },
    ]);
    expect((await plan([producer("1"), user], [producer("1"), user])).actions).toEqual({});
    expect((await plan([producer("1"), user], [producer("2"), user])).actions).toEqual({
      db: "update",
      store: "update",
      user: "update",
    });
  });

  test("removing an input that appends to an immutable list may replace", async () => {
    const containers = [{ name: "a", image: "a", env: [{ name: "A", value: "1" }] }];
    const job = {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name: "job" },
      spec: { template: { spec: { containers } } },
    };
    const { actions } = await plan([db(), taking(job, [input("host", [ENV])])], [db(), job]);
    expect(actions).toEqual({ job: "may-replace" });
  });

  test("a live consumer with an older value gets a note", async () => {
    const notes = async (host) =>
      (await plan([db(), settings()], [db(), settings()], [liveDb("new"), settings({ host })])).notes;
    expect(await notes("old")).toEqual([expect.stringContaining("the input for data.host has a new value")]);
    expect(await notes("new")).toEqual([]);
  });
});
