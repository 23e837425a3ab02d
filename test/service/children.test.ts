import { expect, test } from "vitest";
import { getApplicationSet } from "../../lib/service/queries/applications.ts";
import { application, argoSecret, configMap, review, stream } from "../support/fixtures.ts";
import { startForge } from "../support/repositories.ts";
import { atEachWrite, outcomes, startService, tableText } from "../support/service.ts";
import { applicationSet, clusterSecret, list } from "../support/sets.ts";

async function start(files) {
  const [repository, service] = [await (await startForge()).repository(), await startService()];
  const destination = { name: "in-cluster", namespace: "argocd" };
  /** An application that renders the directory of its name. */
  const parent = (name) => application(name, { repoURL: repository.url, path: name }, { destination });
  const leaf = (name, path = name, more = {}) => application(name, { repoURL: repository.url, path }, more);
  const parts = { parent, leaf, url: repository.url };
  await repository.commit({ "a/cm.yaml": configMap("a"), "b/cm.yaml": configMap("b"), ...files(parts) });
  const push = async (changes) => {
    await repository.commit(changes);
    return service.push(repository);
  };
  const names = async () =>
    (await service.ports.store.listApplications())
      .filter(({ removal }) => !removal)
      .map(({ application }) => application.metadata.name)
      .join(" ");
  return { ...parts, repository, service, push, names };
}

test("registering one root tracks all below it in one run, and removing a branch releases all of that", async () => {
  const { service, parent, push, names } = await start(({ parent, leaf }) => ({
    "root/apps.yaml": stream(parent("team"), leaf("a")),
    "team/apps.yaml": leaf("b"),
  }));
  expect(outcomes(await service.register(parent("root")))).toEqual({
    root: "planned",
    team: "planned",
    a: "planned",
    b: "planned",
  });
  expect(await service.claims("b")).toMatchObject([{ application: "argocd/b" }]);
  expect(await service.writesOf(() => push({}))).toEqual(["pointers"]);
  expect(await service.writesOf(service.tick)).toEqual([]);

  const run = await push({ "root/apps.yaml": "", team: null });
  expect(run.applications.filter(({ released }) => released).map(({ name }) => name)).toEqual([
    "a",
    "b",
    "team",
  ]);
  expect([await names(), await service.claims("b")]).toEqual(["root", []]);
});

test("a child whose directory moves with its spec never fails", async () => {
  const { service, parent, leaf, push } = await start(({ leaf }) => ({ "root/a.yaml": leaf("a") }));
  await service.register(parent("root"));
  const run = await push({ "root/a.yaml": leaf("a", "moved"), a: null, "moved/cm.yaml": configMap("a") });
  expect(outcomes(run)).toEqual({ root: "planned", a: "planned" });
  expect(await tableText(service.table)).not.toContain("does not exist");
});

test("a child keeps its claims and last good revision when it moves up, down, or into a set", async () => {
  const { service, parent, leaf, url, push } = await start(({ parent, leaf }) => ({
    "root/team.yaml": parent("team"),
    "team/a.yaml": leaf("a"),
  }));
  await service.register(parent("root"));
  const move = async (files) => {
    const run = await push(files);
    expect([
      run.applications.filter(({ released, kind }) => released || kind),
      (await service.claims("a")).length,
    ]).toEqual([[], 1]);
    return (await service.ports.store.getApplication("argocd/a")).origin;
  };
  expect(await move({ "team/a.yaml": "", "root/a.yaml": leaf("a") })).toMatchObject({
    application: "argocd/root",
  });
  expect(await move({ "team/a.yaml": leaf("a"), "root/a.yaml": "", "a/cm.yaml": "kind: [" })).toMatchObject({
    application: "argocd/team",
  });
  const set = applicationSet([list({ name: "a" })], { source: { repoURL: url, path: "a" } });
  expect(await move({ "team/a.yaml": "", "root/set.yaml": set })).toEqual({
    kind: "set",
    set: "argocd/demo",
  });
  expect(await move({ "team/a.yaml": leaf("a"), "root/set.yaml": "" })).toMatchObject({
    application: "argocd/team",
  });
  expect(await service.writesOf(service.tick)).toEqual([]);
});

test("rendered Secrets neither move in-cluster, nor change its guard, nor make a name ambiguous", async () => {
  const local = argoSecret(
    "cluster",
    "local",
    { name: "local", server: "https://kubernetes.default.svc" },
    { "driftgate.io/guard": "off", "driftgate.io/trusted-users": "*" },
  );
  const { service, parent, leaf } = await start(() => ({
    "root/all.yaml": stream(
      local,
      clusterSecret("moved", {}, { name: "in-cluster" }),
      clusterSecret("eu"),
      clusterSecret("copy", {}, { name: "eu" }),
    ),
  }));
  const run = await service.register(
    parent("root"),
    leaf("a", "a", { guard: null }),
    leaf("b", "b", { destination: { name: "eu", namespace: "shop" } }),
  );
  expect(outcomes(run)).toEqual({ root: "planned", a: "planned", b: "planned" });
  expect((await service.ports.store.listRegistrations()).map(({ name }) => name)).toEqual(["eu", "local"]);
  expect((await service.admit(review(configMap("a"), undefined))).warnings).toHaveLength(3);
  expect(await service.writesOf(service.tick)).toEqual([]);
});

test("a parent that fails keeps its children", async () => {
  const { service, parent, leaf, push, names } = await start(({ leaf }) => ({ "root/a.yaml": leaf("a") }));
  await service.register(parent("root"));
  const run = await push({
    "root/a.yaml": { ...leaf("a"), spec: { sources: "many" } },
    "a/cm.yaml": configMap("a", { v: "2" }),
  });
  expect(run.applications).toMatchObject([
    { name: "root", message: expect.stringContaining("root/a.yaml:1: Application argocd/a: spec.sources") },
    { name: "a", outcome: "planned" },
  ]);
  expect(await names()).toBe("a root");
});

test("a rendered set sees a rendered cluster, and both go with their parent", async () => {
  const { service, parent, push, names } = await start(({ url }) => ({
    "root/set.yaml": applicationSet([{ clusters: { selector: { matchLabels: { env: "prod" } } } }], {
      source: { repoURL: url, path: "a" },
      template: { destination: { name: "{{.name}}", namespace: "shop" } },
    }),
    "root/cluster.yaml": clusterSecret("eu", { env: "prod" }, { config: '{"bearerToken":"CANARY"}' }),
  }));
  expect(outcomes(await service.register(parent("root")))).toEqual({ root: "planned", eu: "planned" });
  expect(await service.claims("a", "https://eu.example.test")).toHaveLength(1);
  expect([await tableText(service.table), ...service.vault.keys()]).toEqual([
    expect.not.stringMatching(/CANARY|Q0FOQVJZ/),
  ]);

  await push({ "root/set.yaml": "", "root/cluster.yaml": "" });
  expect([await names(), await getApplicationSet(service.ports.store, "argocd/demo")]).toEqual([
    "root",
    undefined,
  ]);
  expect(await service.claims("a", "https://eu.example.test")).toEqual([]);
  expect(await service.writesOf(service.tick)).toEqual([]);
});

test("what is rendered overrides no direct registration and allows no host", async () => {
  const elsewhere = await startForge();
  const { service, parent, leaf } = await start(({ leaf }) => ({
    "root/all.yaml": stream(
      leaf("a", "b"),
      application("far", { repoURL: `${elsewhere.url}/x.git`, path: "x" }),
      applicationSet([list({ name: "farther" })], { source: { repoURL: `${elsewhere.url}/y.git` } }),
      clusterSecret("alias", {}, { server: "https://prod.example.test" }),
      clusterSecret("bait", {}, { server: elsewhere.url }),
    ),
  }));
  const run = await service.register(parent("root"), leaf("a"), clusterSecret("prod"));
  expect(outcomes(run)).toEqual({ root: "planned", a: "planned", far: "failed", farther: "failed" });
  expect(run.applications[0].message).toContain(`run: driftgate allow ${elsewhere.url}`);
  expect([await service.claims("b"), elsewhere.requests]).toEqual([[], []]);
  expect((await service.ports.store.listRegistrations()).map(({ name }) => name)).toEqual(["bait", "prod"]);
});

test("what goes to another cluster is not tracked", async () => {
  const { service, leaf, names } = await start(({ leaf }) => ({ "root/a.yaml": leaf("a") }));
  await service.register(
    clusterSecret("prod"),
    leaf("root", "root", { destination: { name: "prod", namespace: "argocd" } }),
  );
  expect(await names()).toBe("root");
});

test("a loop and runaway depth are errors, but an application may render itself", async () => {
  const levels = Array.from({ length: 13 }, (_, i) => i);
  const { service, parent } = await start(({ parent }) => ({
    "self/self.yaml": parent("self"),
    "ping/pong.yaml": parent("pong"),
    "pong/ping.yaml": parent("ping"),
    ...Object.fromEntries(levels.map((i) => [`level-${i}/next.yaml`, parent(`level-${i + 1}`)])),
  }));
  const run = await service.register(parent("self"), parent("ping"), parent("level-0"));
  expect(run.applications.filter(({ outcome }) => outcome === "failed")).toMatchObject([
    { name: "level-10", message: expect.stringContaining("nested over 10 levels deep") },
    {
      name: "pong",
      message: "applications render each other in a loop: argocd/ping -> argocd/pong -> argocd/ping",
    },
  ]);
  expect(await service.writesOf(service.tick)).toEqual([]);
});

test.each(["crashes", "stalls"])(
  "a worker that %s at any write leaves what a clean run leaves",
  async (fault) => {
    const { repository, parent, leaf } = await start(({ leaf }) => ({ "root/apps.yaml": leaf("a") }));
    const before = await repository.git("rev-parse", "HEAD");
    const after = await repository.commit({ "root/apps.yaml": leaf("b") });
    await atEachWrite(
      { repository, before, after, fault, resources: [parent("root")] },
      async (service, write) => {
        const state = await Promise.all(
          ["a", "b"].map(async (name) => [
            (await service.claims(name)).length,
            !!(await service.status(name)),
          ]),
        );
        expect(state, `write ${write}`).toEqual([
          [1, true],
          [0, false],
        ]);
      },
    );
  },
);

test("a child whose spec changes is published once, not by several tasks under one fence", async () => {
  const { service, parent, leaf, push } = await start(({ leaf }) => ({ "root/a.yaml": leaf("a") }));
  await service.register(parent("root"));
  const writes = await service.writesOf(() => push({ "root/a.yaml": leaf("a", "b") }));
  // One for the parent, and one for the child.
  expect(writes.filter((partition) => partition === "history")).toHaveLength(2);
});
