import { beforeAll, describe, expect, test } from "vitest";
import { argoSecret, configMap, secret, stream } from "../support/fixtures.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { outcomes } from "../support/service.ts";
import { applicationSet, list } from "../support/sets.ts";
import { annotated, hook, inWave, job, openCrd, startSyncedCluster } from "../support/synced-cluster.ts";

const [a, b, c] = ["a", "b", "c"].map((name) => configMap(name, { key: "git" }));
const api = secret("api", { stringData: { token: "t" } });
const HEALS = { automated: { prune: true, selfHeal: true }, retry: { limit: 0 } };
const NO_SECRETS = { namespaceResourceBlacklist: [{ group: "", kind: "Secret" }] };
const HOUR = 3600;

const project = (spec = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "AppProject",
  metadata: { name: "default" },
  spec: { sourceRepos: ["*"], destinations: [{ server: "*", namespace: "*" }], ...spec },
});
/** The service's clock starts at midnight. */
const window = (kind, hour, more = {}) => ({
  syncWindows: [{ kind, schedule: `0 ${hour} * * *`, duration: "1h", applications: ["shop"], ...more }],
});
const conditionOf = async (shop, wanted) =>
  (await shop.status()).conditions.find(({ type }) => type === wanted)?.message;

function setOf(shop, names) {
  const set = applicationSet([list(...names.map((name) => ({ name })))]);
  set.spec.template.spec = shop.define(HEALS).spec;
  return set;
}

describeWith(...KUBERNETES)("a sync under the installation's rules", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
    await cluster.define(openCrd("Application", "argoproj.io", { name: "v1alpha1", subresources: {} }));
    await cluster
      .clientIn("default")
      .create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "argocd" } });
  });

  describe("projects", () => {
    test.each([
      { rule: "namespaceResourceBlacklist", spec: NO_SECRETS },
      { rule: "destinations", spec: { destinations: [{ server: "*", namespace: "other" }] } },
      { rule: "sourceRepos", spec: { sourceRepos: ["https://git.example.test/*"] } },
    ])("nothing is written if $rule forbids a part", async ({ rule, spec }) => {
      const shop = await cluster.startShop();
      await shop.service.register(project(spec));
      expect(outcomes(await shop.register([a, api], HEALS))).toEqual({ shop: "failed" });
      expect(await shop.sync()).toMatchObject({ phase: "Failed", message: expect.stringContaining(rule) });
      await shop.service.tick();
      expect(shop.writes).toEqual([]);

      await shop.service.register(project());
      expect(await shop.existing(a, api)).toEqual(["a", "api"]);
    });

    test("the Namespace of CreateNamespace needs the project's leave", async () => {
      const shop = await cluster.startShop({ hasNamespace: false });
      await shop.service.register(project());
      await shop.register([a], { ...HEALS, syncOptions: ["CreateNamespace=true"] });
      expect(shop.writes).toEqual([]);
      expect(JSON.stringify(await shop.status())).toContain("clusterResourceWhitelist");
    });

    test("once it is tightened, neither a running sync nor self-heal writes from the last good revision", async () => {
      const shop = await cluster.startShop();
      const migrate = hook("Sync", job({ name: "migrate" }));
      await shop.register([api], HEALS);
      await shop.push([api, migrate, inWave(1, a)]);
      await shop.service.register(project(NO_SECRETS));
      await shop.remove(api);
      await shop.endJob(migrate);
      expect(await shop.writesOf(() => shop.requeue().then(shop.service.tick))).toEqual([]);
      expect(await shop.existing(api, a)).toEqual([]);
    });

    test("what it forbids is not pruned", async () => {
      const shop = await cluster.startShop();
      await shop.register([a, b, api], HEALS);
      await shop.service.register(project(NO_SECRETS));
      await shop.push([a]);
      expect((await shop.sync({ prune: true })).resources).toMatchObject([
        { name: "api", action: "leave", message: expect.stringContaining("namespaceResourceBlacklist") },
      ]);
      expect(await shop.existing(a, b, api)).toEqual(["a", "api"]);
    });

    test("what it forbids is neither deleted with its application nor made by a delete hook", async () => {
      const shop = await cluster.startShop();
      const farewell = hook("PostDelete", secret("farewell", {}));
      await shop.commit([a, api, farewell]);
      await shop.service.register(cluster.clusterSecret(), setOf(shop, ["shop"]));
      await shop.service.register(project(NO_SECRETS));
      expect(await shop.writesOf(() => shop.service.register(setOf(shop, [])))).toEqual([
        "delete configmaps/a",
      ]);
      expect(await shop.service.ports.store.listDueSyncs()).toEqual([]);
    });
  });

  describe("sync windows", () => {
    test.each([
      { name: "a deny window ends", spec: window("deny", 0) },
      { name: "an allow window opens", spec: window("allow", 1) },
    ])("a sync starts by itself once $name", async ({ spec }) => {
      const shop = await cluster.startShop();
      await shop.service.register(project(spec));
      await shop.register([a], HEALS);
      await shop.service.tick();
      expect(await shop.sync()).toMatchObject({
        phase: "Failed",
        message: expect.stringContaining("sync window"),
      });
      expect((await shop.sync({ dryRun: true })).resources).toMatchObject([{ action: "create" }]);
      expect([shop.writes, await conditionOf(shop, "SyncHeldWarning")]).toEqual([
        [],
        expect.stringContaining("sync window"),
      ]);

      shop.service.wait(HOUR);
      await shop.service.tick();
      expect([await shop.existing(a), await conditionOf(shop, "SyncHeldWarning")]).toEqual([
        ["a"],
        undefined,
      ]);
    });

    test("manualSync lets a sync by hand through, and no self-heal", async () => {
      const shop = await cluster.startShop();
      await shop.service.register(project(window("deny", 0, { manualSync: true })));
      await shop.register([a], HEALS);
      expect([[...shop.writes], (await shop.sync()).phase]).toEqual([[], "Succeeded"]);
      await shop.remove(a);
      expect(await shop.writesOf(shop.service.tick)).toEqual([]);
    });

    test.each([false, true])(
      "a window that closes stops a running sync, unless syncOverrun is true: %s",
      async (syncOverrun) => {
        const shop = await cluster.startShop();
        const migrate = hook("PreSync", job({ name: "migrate" }));
        await shop.service.register(project(window("deny", 1, { syncOverrun })));
        await shop.register([migrate, a], HEALS);
        await shop.endJob(migrate);
        await shop.requeue(HOUR);
        expect(await shop.existing(a)).toEqual(syncOverrun ? ["a"] : []);
        shop.service.wait(HOUR);
        await shop.service.tick();
        expect([await shop.existing(a), (await shop.operation()).phase]).toEqual([["a"], "Succeeded"]);
      },
    );

    test("a parent's window holds up the deletion of its child's objects", async () => {
      const shop = await cluster.startShop();
      const child = shop.define(HEALS);
      child.metadata.finalizers = ["resources-finalizer.argocd.argoproj.io"];
      await shop.repository.commit({ "shop/a.yaml": a, "root/all.yaml": stream(child, c) });
      const root = shop.define(HEALS, {
        name: "root",
        destination: { name: "in-cluster", namespace: "argocd" },
      });
      await shop.service.register(
        cluster.clusterSecret(),
        project(window("deny", 0, { applications: ["root"] })),
        root,
      );
      await shop.repository.commit({ "root/all.yaml": stream(c) });
      await shop.service.push(shop.repository);
      await shop.requeue();
      expect(await shop.existing(a)).toEqual(["a"]);
      await shop.requeue(HOUR);
      expect(await shop.existing(a)).toEqual([]);
    });
  });

  describe("a child's objects", () => {
    async function startFamily(change = (child) => child) {
      const shop = await cluster.startShop();
      const argocd = await cluster.newNamespace();
      const child = change(shop.define(HEALS));
      child.metadata.finalizers = ["resources-finalizer.argocd.argoproj.io"];
      await shop.repository.commit({ "shop/a.yaml": a, "root/all.yaml": stream(child, c) });
      const home = cluster.clusterSecret();
      const alias = {
        ...home,
        metadata: { ...home.metadata, name: "home" },
        stringData: { ...home.stringData, name: "in-cluster" },
      };
      const destination = { name: "prod", namespace: argocd.namespace };
      await shop.service.register(home, alias, shop.define(HEALS, { name: "root", destination }));
      await shop.requeue();
      expect(await shop.existing(a)).toEqual(["a"]);
      return Object.assign(shop, {
        async leaveInRoot(...objects) {
          await shop.repository.commit({ "root/all.yaml": stream(...objects) });
          await shop.service.push(shop.repository);
          await shop.requeue();
        },
      });
    }

    test("stay until its parent's sync passes the dry run", async () => {
      const shop = await startFamily();
      await shop.leaveInRoot(configMap("c", { "no spaces": "1" }));
      expect(await shop.existing(a)).toEqual(["a"]);
      await shop.leaveInRoot(c);
      expect(await shop.existing(a)).toEqual([]);
    });

    test("stay if its Application has Prune=confirm", async () => {
      const shop = await startFamily((child) => annotated(child, { "sync-options": "Prune=confirm" }));
      await shop.leaveInRoot(c);
      expect([await shop.existing(a), await shop.service.ports.store.listDueSyncs()]).toEqual([["a"], []]);
    });
  });

  describe("FailOnSharedResource", () => {
    const ALONE = { ...HEALS, syncOptions: ["FailOnSharedResource=true"] };
    const trackedBy = (name, manifest) => annotated(manifest, { "tracking-id": `${name}:/ConfigMap:shop/a` });

    test("stops everything for an object of another application, which goes on syncing", async () => {
      const shop = await cluster.startShop();
      await shop.repository.commit({ "other/a.yaml": a });
      await shop.service.register(cluster.clusterSecret(), shop.define(ALONE, { name: "other" }));
      expect(await shop.writesOf(() => shop.register([a, b], ALONE))).toEqual([]);
      expect((await shop.operation()).message).toContain("part of application argocd/other");
      await shop.patch(a, { data: { key: "edited" } });
      expect(await shop.writesOf(shop.service.tick)).toEqual(["apply configmaps/a"]);
    });

    test.each([
      { tracker: "billing", policy: ALONE, phase: "Failed", existing: [] },
      { tracker: "shop", policy: ALONE, phase: "Succeeded", existing: ["b"] },
      { tracker: "billing", policy: HEALS, phase: "Succeeded", existing: ["b"] },
    ])(
      "a sync of what Argo CD tracks for $tracker has $phase",
      async ({ tracker, policy, phase, existing }) => {
        const shop = await cluster.startShop();
        await shop.create(trackedBy(tracker, a));
        await shop.register([a, b], policy);
        expect([(await shop.operation()).phase, await shop.existing(b)]).toEqual([phase, existing]);
      },
    );

    test("a mark that Argo CD left before the takeover does not count", async () => {
      const shop = await cluster.startShop();
      await shop.create(trackedBy("billing", a));
      await shop.register([a], HEALS);
      await shop.register([a, b], ALONE);
      expect(await shop.existing(b)).toEqual(["b"]);
    });
  });

  test("an excluded kind is neither applied, healed nor pruned", async () => {
    const shop = await cluster.startShop();
    const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name: "lease" } };
    await shop.register([lease, api, a, b], HEALS);
    expect(await shop.existing(lease, api, a, b)).toEqual(["api", "a", "b"]);
    const exclusions = JSON.stringify([{ apiGroups: [""], kinds: ["ConfigMap"] }]);
    await shop.service.register(configMap("argocd-cm", { "resource.exclusions": exclusions }));
    await shop.patch(a, { data: { key: "edited" } });
    const changed = secret("api", { stringData: { token: "new" } });
    expect(await shop.writesOf(() => shop.push([lease, a, changed, c]).then(shop.service.tick))).toEqual([
      "apply secrets/api",
    ]);
    expect([atob((await shop.get(api)).data.token), (await shop.status()).sync.status]).toEqual([
      "new",
      "Synced",
    ]);
  });

  describe("the live Application", () => {
    async function startWithLive(onTestFinished) {
      const shop = await cluster.startShop();
      const argocd = cluster.clientIn("argocd");
      const definition = shop.define(HEALS);
      await argocd.create(definition);
      onTestFinished(() => argocd.remove(definition));
      await shop.register([a, b], HEALS);
      return { shop, edit: (patch) => argocd.patch(definition, patch) };
    }
    const automated = (value) => ({ spec: { syncPolicy: { automated: value } } });
    const skip = (value) => ({ metadata: { annotations: { "argocd.argoproj.io/skip-reconcile": value } } });

    test.for([
      { name: "automated is taken off", stop: automated(null), resume: automated(HEALS.automated) },
      {
        name: "automated is disabled",
        stop: automated({ enabled: false }),
        resume: automated({ enabled: true }),
      },
      { name: "skip-reconcile is put on", stop: skip("true"), resume: skip(null) },
    ])("stops syncs and self-heal while $name", async ({ stop, resume }, { onTestFinished }) => {
      const { shop, edit } = await startWithLive(onTestFinished);
      await edit(stop);
      await shop.patch(a, { data: { key: "hotfix" } });
      await shop.service.tick();
      await shop.push([a, c]);
      await shop.service.tick();
      expect([(await shop.get(a)).data.key, await shop.existing(b, c)]).toEqual(["hotfix", ["b"]]);
      expect(await conditionOf(shop, "SyncHeldWarning")).toContain("the Application in the cluster");

      await edit(resume);
      await shop.service.tick();
      expect([(await shop.get(a)).data.key, await shop.existing(b, c)]).toEqual(["git", ["c"]]);
    });

    test("lets a sync by hand through, which prunes only if asked", async ({ onTestFinished }) => {
      const { shop, edit } = await startWithLive(onTestFinished);
      await edit(automated({ enabled: false }));
      await shop.commit([a, c]);
      await shop.sync();
      expect(await shop.existing(b, c)).toEqual(["b", "c"]);
    });

    test("turns pruning and self-heal off, and on again", async ({ onTestFinished }) => {
      const { shop, edit } = await startWithLive(onTestFinished);
      await edit(automated({ prune: false, selfHeal: false }));
      await shop.push([a, c]);
      await shop.remove(a);
      await shop.service.tick();
      expect(await shop.existing(a, b, c)).toEqual(["b", "c"]);
      await edit(automated(HEALS.automated));
      await shop.service.tick();
      expect(await shop.existing(a, b, c)).toEqual(["a", "c"]);
    });

    test("is also read in Argo CD's own cluster", async () => {
      const shop = await cluster.startShop();
      const server = "https://127.0.0.1:1";
      const { openClusterWriter } = shop.service.ports;
      const hub = { get: async () => shop.define({}) };
      shop.service.ports.openClusterWriter = (access) =>
        access.server === server ? hub : openClusterWriter(access);
      const config = JSON.stringify({ bearerToken: "t" });
      await shop.service.register(argoSecret("cluster", "hub", { name: "in-cluster", server, config }));
      await shop.register([a], HEALS);
      expect([shop.writes, await conditionOf(shop, "SyncHeldWarning")]).toEqual([
        [],
        expect.stringContaining("has automated sync off"),
      ]);
    });
  });
});
