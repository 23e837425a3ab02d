import { beforeAll, describe, expect, test } from "vitest";
import { Failure } from "../../lib/base/failure.ts";
import { withoutNulls } from "../../lib/base/json.ts";
import { thing } from "../support/dependencies.ts";
import { configMap, deployment, secret } from "../support/fixtures.ts";
import { pluginDefinition, sh } from "../support/plugins.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { annotated, hook, inWave, job, openCrd, startSyncedCluster } from "../support/synced-cluster.ts";

const [a, b] = ["a", "b"].map((name) => configMap(name, { key: "git" }));
const web = (options = {}) => deployment({ ...options, metadata: { namespace: undefined } });
const NO_RETRY = { automated: { prune: true }, retry: { limit: 0 } };
const under = (...syncOptions) => ({ ...NO_RETRY, syncOptions });
const withOptions = (options, manifest) => annotated(manifest, { "sync-options": options });
const frozen = (value) => ({ ...configMap("frozen", { key: value }), immutable: true });
const invalid = configMap("z", { "no spaces": "1" });
const namespaceOf = ({ namespace }) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name: namespace },
});
const uidOf = async (shop, object) => (await shop.get(object)).metadata.uid;
const pod = (spec) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "pod" },
  spec: { containers: [{ name: "run", image: "run:1" }], ...spec },
});

describeWith(...KUBERNETES)("a sync's checks and options", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
  });

  describe("the dry run", () => {
    test.each([
      { name: "an invalid object in a later wave", object: inWave(5, invalid), cause: "no spaces" },
      { name: "an unknown field", object: { ...configMap("z"), dat: {} }, cause: "field not declared" },
      { name: "an invalid PostSync hook", object: hook("PostSync", invalid), cause: "no spaces" },
      { name: "an unknown kind", object: thing("Absent", "z"), cause: "does not serve Absent" },
      {
        name: "a hook of an unknown kind",
        object: hook("PostSync", thing("Absent", "z")),
        cause: "not serve",
      },
      { name: "a generateName outside a hook", object: job({ generateName: "z-" }), cause: "generateName" },
      {
        name: "a missing namespace",
        object: configMap("z", {}, { namespace: "absent" }),
        cause: "not found",
      },
      {
        name: "a missing PriorityClass",
        object: pod({ priorityClassName: "absent" }),
        cause: "PriorityClass",
      },
      { name: "an immutable field", object: frozen("2"), cause: "the update is refused" },
    ])("fails at $name, and nothing is written, pruned or run", async ({ object, cause }) => {
      const shop = await cluster.startShop();
      await shop.register([b, frozen("1")], NO_RETRY);
      const hooks = [hook("PreSync", configMap("before")), hook("SyncFail", configMap("failed"))];
      expect(await shop.writesOf(() => shop.push([a, ...hooks, object]))).toEqual([]);
      expect(await shop.operation()).toMatchObject({
        phase: "Failed",
        message: expect.stringContaining(cause),
      });
    });

    test("comes after the Namespace of CreateNamespace", async () => {
      const shop = await cluster.startShop({ hasNamespace: false });
      await shop.register([a, invalid], under("CreateNamespace=true"));
      expect(shop.writes).toEqual([`apply namespaces/${shop.namespace}`]);
    });

    test("checks the objects of a Namespace that the same sync creates", async () => {
      const shop = await cluster.startShop({ hasNamespace: false });
      await shop.register([namespaceOf(shop), a, invalid], NO_RETRY);
      expect([shop.writes, (await shop.operation()).message]).toEqual([
        [],
        expect.stringContaining("no spaces"),
      ]);
      await shop.push([namespaceOf(shop), a]);
      expect([await shop.existing(a), await cluster.clientIn("default").get(a)]).toEqual([["a"], undefined]);
    });

    test("passes what an earlier write of the sync makes acceptable", async () => {
      const shop = await cluster.startShop();
      const urgent = {
        apiVersion: "scheduling.k8s.io/v1",
        kind: "PriorityClass",
        metadata: { name: "urgent" },
        value: 1,
      };
      await shop.register([urgent, pod({ priorityClassName: "urgent" })], NO_RETRY);
      expect(shop.writes[0]).toBe("apply priorityclasses/urgent");
      // Admission sees the class only once the server's cache has it.
      await expect.poll(async () => (await shop.sync()).phase).toBe("Succeeded");
    });

    test("does not judge an object by a schema that the sync changes", async () => {
      const shop = await cluster.startShop();
      const crd = (...names) => {
        const properties = Object.fromEntries(names.map((name) => [name, { type: "integer" }]));
        const spec = { type: "object", properties };
        return openCrd("Sized", undefined, {
          schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
        });
      };
      await cluster.define(crd("size"));
      await shop.register([crd("size", "depth"), thing("Sized", "one", { spec: { depth: 1 } })], NO_RETRY);
      expect(shop.writes[0]).toBe("apply customresourcedefinitions/sizeds.example.com");
    });

    test("leaves an unknown kind to the sync under SkipDryRunOnMissingResource", async () => {
      const shop = await cluster.startShop();
      const late = withOptions("SkipDryRunOnMissingResource=true", inWave(1, thing("Late", "one")));
      await shop.register([web(), late]);
      expect(await shop.sync({ dryRun: true })).toMatchObject({ phase: "Succeeded" });
      await cluster.define(openCrd("Late"));
      await shop.makeAvailable(web());
      await shop.requeue();
      expect([(await shop.operation()).phase, await shop.existing(late)]).toEqual(["Succeeded", ["one"]]);
    });

    test("lets a hook delete an object whose update is refused", async () => {
      const shop = await cluster.startShop();
      const remover = hook("PreSync", job({ name: "remover" }));
      await shop.register([frozen("1")], NO_RETRY);
      await shop.push([remover, frozen("2")]);
      await shop.remove(frozen("1"));
      await shop.endJob(remover);
      await shop.requeue();
      expect((await shop.get(frozen("2"))).data.key).toBe("2");
    });

    test("waits while the cluster cannot check an object", async () => {
      const shop = await cluster.startShop();
      shop.intercept = (what, send) =>
        what === "try apply configmaps/b" ? Promise.reject(new Failure("unavailable", "away")) : send();
      await shop.register([a, b], NO_RETRY);
      expect([shop.writes, (await shop.operation()).phase]).toEqual([[], "Running"]);
      shop.intercept = undefined;
      await shop.requeue();
      expect(await shop.existing(a, b)).toEqual(["a", "b"]);
    });
  });

  describe("options", () => {
    test("Force=true recreates what cannot be updated, but only from Git and once the rest is valid", async () => {
      const shop = await cluster.startShop();
      const forced = (value) => withOptions("Force=true", frozen(value));
      await shop.register([forced("1")], NO_RETRY);
      expect(await shop.writesOf(() => shop.push([forced("2"), invalid]))).toEqual([]);
      expect(await shop.writesOf(() => shop.push([frozen("2")]))).toEqual([]);
      expect((await shop.operation()).message).toContain("Force=true counts only in Git");
      await shop.push([forced("2")]);
      expect((await shop.get(frozen("2"))).data.key).toBe("2");
    });

    test("Force=true,Replace=true runs a Job once for each change, and keeps any other object", async () => {
      const shop = await cluster.startShop();
      const [migrate, kept] = [job({ name: "migrate" }), b].map((each) =>
        withOptions("Force=true,Replace=true", each),
      );
      await shop.register([migrate, kept], { automated: { selfHeal: true } });
      expect(await shop.writesOf(() => shop.push([a, migrate, kept]))).toEqual([
        "apply configmaps/a",
        "delete jobs/migrate",
        "apply jobs/migrate",
      ]);
      expect(await shop.writesOf(() => shop.service.tick().then(() => shop.sync()))).toEqual([]);
    });

    test("a Job that is slow to go is made anew in a later pass", async () => {
      const shop = await cluster.startShop();
      const migrate = withOptions(
        "Force=true,Replace=true",
        job({ name: "migrate", finalizers: ["example.com/a"] }),
      );
      await shop.register([migrate]);
      await shop.push([a, migrate]);
      await shop.patch(migrate, { metadata: { finalizers: null } });
      expect(await shop.writesOf(shop.requeue)).toEqual(["apply jobs/migrate"]);
    });

    test("Replace=true removes what others have set when Git changes the object, and an apply can follow it", async () => {
      const shop = await cluster.startShop();
      const replaced = (data) => withOptions("Replace=true", configMap("a", data));
      await shop.register([replaced({ key: "1" })], NO_RETRY);
      const uid = await uidOf(shop, a);
      await shop.patch(a, { data: { foreign: "1" } });
      await shop.push([replaced({ key: "2", more: "2" })]);
      expect(await shop.get(a)).toMatchObject({ metadata: { uid } });
      expect((await shop.get(a)).data).toEqual({ key: "2", more: "2" });
      // The live object's annotation counts for one more write.
      await shop.push([configMap("a", { key: "3", more: "3" })]);
      await shop.patch(a, { data: { foreign: "1" } });
      await shop.push([configMap("a", { key: "4" })]);
      expect([(await shop.get(a)).data, (await shop.status()).sync.status]).toEqual([
        { key: "4", foreign: "1" },
        "Synced",
      ]);
    });

    test("Replace=true writes Secrets and Services, and leaves a bound claim its volume", async () => {
      const shop = await cluster.startShop();
      const objects = (version) => {
        const metadata = { name: "db", labels: { version } };
        const resources = { requests: { storage: "1Gi" } };
        return [
          {
            apiVersion: "v1",
            kind: "PersistentVolumeClaim",
            metadata,
            spec: { accessModes: ["ReadWriteOnce"], resources },
          },
          { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ port: 80 }] } },
          secret("db", { stringData: { key: version } }),
        ];
      };
      await shop.register(objects("1"), under("Replace=true"));
      await shop.patch(objects("1")[0], { spec: { volumeName: "volume" } });
      const { clusterIP } = (await shop.get(objects("1")[1])).spec;
      await shop.push(objects("2"));
      expect(await Promise.all(objects("2").map(shop.get))).toMatchObject([
        { metadata: { labels: { version: "2" } }, spec: { volumeName: "volume" } },
        { metadata: { labels: { version: "2" } }, spec: { clusterIP } },
        { data: { key: btoa("2") } },
      ]);
    });

    test.each([
      { name: "an immutable field", before: frozen("1"), after: frozen("2") },
      { name: "Force=true", before: frozen("1"), after: withOptions("Force=true", frozen("2")) },
      {
        name: "Force=true in the cluster",
        before: withOptions("Force=true", frozen("1")),
        after: frozen("2"),
      },
      { name: "Force=true,Replace=true", before: a, after: withOptions("Force=true,Replace=true", a) },
      {
        name: "Replace=true on a Job",
        before: job({ name: "a" }),
        after: withOptions("Replace=true", job({ name: "a" })),
      },
      {
        name: "a Job that runs again",
        before: job({ name: "a" }),
        after: withOptions("Force=true,Replace=true", job({ name: "a" })),
      },
      { name: "a generateName", before: b, after: job({ generateName: "a-" }) },
    ])("the plan and the sync agree on $name", async ({ before, after }) => {
      const shop = await cluster.startShop();
      await shop.register([before], {});
      await shop.sync();
      await shop.push([after]);
      const { store } = shop.service.ports;
      const { published } = await store.getApplication("argocd/shop");
      const { resources } = await store.getRevisionPlan("argocd/shop", published.number);
      const { action, refusal, replacement } = resources.find(({ kind }) => kind === after.kind);
      const planned = refusal || replacement?.sync === "fails" ? "fail" : action;
      expect((await shop.sync()).resources).toMatchObject([{ action: planned }]);
    });

    test("RespectIgnoreDifferences=true keeps an ignored field that Git drops", async () => {
      const shop = await cluster.startShop();
      const jsonPointers = ["/spec/replicas", "/spec/template/spec/containers/0/resources/requests"];
      const resources = { requests: { cpu: "1" }, limits: { cpu: "2" } };
      await shop.register([web({ container: { resources } })], under("RespectIgnoreDifferences=true"), {
        ignoreDifferences: [{ group: "apps", kind: "Deployment", jsonPointers }],
      });
      await shop.push([web({ replicas: null, image: "web:2" })].map(withoutNulls));
      const { replicas, template } = (await shop.get(web())).spec;
      const [container] = template.spec.containers;
      expect([replicas, container.image, container.resources]).toEqual([
        3,
        "web:2",
        { requests: { cpu: "1" } },
      ]);
    });

    test("a binding is made anew when its role changes", async () => {
      const shop = await cluster.startShop();
      const apiGroup = "rbac.authorization.k8s.io";
      const binding = (name) => ({
        apiVersion: `${apiGroup}/v1`,
        kind: "RoleBinding",
        metadata: { name: "team" },
        roleRef: { apiGroup, kind: "ClusterRole", name },
      });
      await shop.register([binding("view")], NO_RETRY);
      await shop.push([binding("edit")]);
      expect((await shop.get(binding(""))).roleRef.name).toBe("edit");
    });

    test("Validate=false drops unknown fields, which are then no drift", async () => {
      const shop = await cluster.startShop();
      const sloppy = { ...web({ container: { colour: "red", size: 1 } }), extra: true };
      const sloppyHook = hook("PreSync", { ...a, dat: {} });
      await shop.register([sloppy, sloppyHook], {
        ...under("Validate=false"),
        automated: { selfHeal: true },
      });
      expect([await shop.existing(web(), a), (await shop.status()).sync.status]).toEqual([
        ["web", "a"],
        "Synced",
      ]);
      expect(await shop.writesOf(shop.service.tick)).toEqual([]);
    });

    test("a lower wave is pruned only once what a pruned workload owns is gone", async () => {
      const shop = await cluster.startShop();
      await shop.register([a, b, inWave(1, web())]);
      await shop.push([a]);
      expect((await shop.get(web())).metadata.finalizers).toEqual(["foregroundDeletion"]);
      expect(await shop.existing(b)).toEqual(["b"]);
      await shop.patch(web(), { metadata: { finalizers: null } });
      await shop.requeue();
      expect(await shop.existing(b)).toEqual([]);
    });

    test.each([true, false])(
      "with retry.refresh %s, a manual sync's retry takes a new commit or not",
      async (refresh) => {
        const shop = await cluster.startShop();
        await shop.register([invalid], { retry: { limit: 3, refresh } });
        await shop.sync();
        await shop.push([a]);
        await shop.requeue();
        expect(await shop.existing(a)).toEqual(refresh ? ["a"] : []);
      },
    );
  });

  describe("placeholders", () => {
    const substituting = pluginDefinition(
      "subst",
      { generate: sh("subst .") },
      { "driftgate.io/render-as": "directory" },
    );

    async function syncOver(live, inGit, { byPlugin = false } = {}) {
      const shop = await cluster.startShop();
      await shop.create(live);
      await shop.commit([b, inGit]);
      const definition = shop.define(NO_RETRY);
      if (byPlugin) definition.spec.source.plugin = { name: "subst" };
      await shop.service.register(cluster.clusterSecret(), substituting, definition);
      return shop;
    }

    const db = (key) => secret("db", { stringData: { key } });
    const VARIABLE = "${DB_PASSWORD}";

    test.each([
      { text: "<path:kv/shop#key>", byPlugin: false },
      { text: "<password>", byPlugin: false },
      { text: VARIABLE, byPlugin: false },
      { text: "ref+vault://kv/shop#key", byPlugin: false },
      { text: `pg://shop:${VARIABLE}@db`, byPlugin: true },
    ])("$text is not written over a real Secret", async ({ text, byPlugin }) => {
      const shop = await syncOver(db("CANARY"), db(text), { byPlugin });
      const operation = await shop.operation();
      expect([shop.writes, operation.message]).toEqual([[], expect.stringMatching(/data.key .*placeholder/)]);
      expect(JSON.stringify(await shop.status())).not.toContain("CANARY");
    });

    test("a plugin's placeholder is not written over any other object", async () => {
      const withUrl = (value) => web({ container: { env: [{ name: "URL", value }] } });
      const shop = await syncOver(withUrl("pg://a:real@db"), withUrl(`pg://a:${VARIABLE}@db`), {
        byPlugin: true,
      });
      expect([shop.writes, (await shop.operation()).message]).toEqual([
        [],
        expect.stringContaining("placeholder"),
      ]);
    });

    test.each([
      { live: "pg://shop:CANARY@db/shop", text: `pg://shop:${VARIABLE}@db/shop` },
      { live: "pg://shop:CANARY@db/shop", text: "pg://shop:$DB_PASSWORD@other/shop" },
      { live: "port: 1\npassword: CANARY\n", text: "port: 2\npassword: <password>\n" },
    ])("$text is not written over the text that it stands for", async ({ live, text }) => {
      const shop = await syncOver(db(live), db(text));
      expect([shop.writes, (await shop.operation()).message]).toEqual([
        [],
        expect.stringContaining("placeholder"),
      ]);
      expect(JSON.stringify(await shop.status())).not.toContain("CANARY");
    });

    test("a script that came from Git may turn a word into a variable", async () => {
      const shop = await cluster.startShop();
      await shop.register([db("psql -h db")], NO_RETRY);
      await shop.push([db(`psql -h ${VARIABLE}`)]);
      expect(atob((await shop.get(db(""))).data.key)).toBe(`psql -h ${VARIABLE}`);
    });

    test.each([
      { name: "a Secret", make: db, byPlugin: false },
      { name: "a plugin's ConfigMap", make: (key) => configMap("db", { key }), byPlugin: true },
    ])("a script in $name may gain a variable", async ({ make, byPlugin }) => {
      const shop = await syncOver(make("start"), make(`start\necho ${VARIABLE}`), { byPlugin });
      expect((await shop.operation()).phase).toBe("Succeeded");
    });
  });
});
