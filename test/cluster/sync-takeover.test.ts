import { beforeAll, expect, test } from "vitest";
import { Failure } from "../../lib/base/failure.ts";
import { thing } from "../support/dependencies.ts";
import { configMap, deployment, secret, stream } from "../support/fixtures.ts";
import { succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { tableText } from "../support/service.ts";
import { annotated, hook, job, openCrd, startSyncedCluster } from "../support/synced-cluster.ts";

const web = (options = {}) => deployment({ ...options, metadata: { namespace: undefined } });
const tracked = (manifest) => annotated(manifest, { "tracking-id": "shop:/Kind:shop/name" });
const NO_RETRY = { automated: { prune: true }, retry: { limit: 0 } };
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const BY_ARGO_CD = ["apply", "--field-manager=argocd-controller"];
const APPLIERS = [
  { name: "Argo CD's client-side apply", command: BY_ARGO_CD },
  { name: "Argo CD's server-side apply", command: [...BY_ARGO_CD, "--server-side"] },
  { name: "kubectl apply", command: ["apply"] },
];
const settings = (...keys) => configMap("settings", Object.fromEntries(keys.map((key) => [key, "1"])));

describeWith(...KUBERNETES)("a sync that takes over", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
    await cluster.define(openCrd("Widget"));
  });

  const kubectl = async ({ namespace }, command, ...objects) =>
    succeeded(
      await cluster.kube.kubectl(["-n", namespace, ...command, "--validate=ignore", "-f", "-"], {
        input: `---\n${stream(...objects)}`,
      }),
    );
  const keysIn = async (shop) => Object.keys((await shop.get(settings())).data);

  test.each(APPLIERS)("from $name changes nothing, and what Git drops later goes", async ({ command }) => {
    const shop = await cluster.startShop();
    const container = { env: [{ name: "OLD", value: "1" }], livenessProbe: { httpGet: { port: 80 } } };
    const before = [
      web({ container }),
      settings("kept", "old"),
      thing("Widget", "one", { spec: { a: 1, b: 2 } }),
    ];
    await kubectl(shop, ["apply", "--server-side", "--field-manager=other"], settings("applied"));
    await kubectl(shop, command, ...before.map(tracked));
    await shop.patch(settings(), { data: { patched: "1" } });
    const { spec } = await shop.get(web());

    await shop.register(before, NO_RETRY);
    expect(await shop.operation()).toMatchObject({ phase: "Succeeded", syncResult: { resources: [] } });
    expect((await shop.get(web())).spec).toEqual(spec);

    await shop.push([web(), settings("kept"), thing("Widget", "one", { spec: { a: 1 } })]);
    const [live, , widget] = await Promise.all(before.map(shop.get));
    expect(Object.keys(live.spec.template.spec.containers[0])).toEqual(
      expect.not.arrayContaining(["env", "livenessProbe"]),
    );
    expect([widget.spec, await keysIn(shop)]).toEqual([{ a: 1 }, ["applied", "kept", "patched"]]);
    expect(Object.keys(live.metadata.annotations)).toEqual(["argocd.argoproj.io/tracking-id"]);
    expect((await shop.status()).sync.status).toBe("Synced");
    expect(await shop.writesOf(shop.sync)).toEqual([]);
  });

  test.each(APPLIERS)(
    "from $name shows what Git dropped before as OutOfSync, and removes it",
    async ({ command }) => {
      const shop = await cluster.startShop();
      await kubectl(shop, command, settings("kept", "old"));
      await shop.register([settings("kept")], {});
      expect((await shop.status()).sync.status).toBe("OutOfSync");
      expect((await shop.sync({ dryRun: true })).resources).toMatchObject([{ action: "update" }]);
      expect(await keysIn(shop)).toEqual(["kept", "old"]);
      await shop.sync();
      expect([await keysIn(shop), (await shop.status()).sync.status]).toEqual([["kept"], "Synced"]);
    },
  );

  test("makes a change that is valid only once the old fields are gone, and leaves an autoscaler its replicas", async () => {
    const shop = await cluster.startShop();
    const withVolume = (source, replicas) => {
      const manifest = web({ pod: { volumes: [{ name: "data", ...source }] } });
      return { ...manifest, spec: { ...manifest.spec, replicas } };
    };
    await kubectl(shop, BY_ARGO_CD, withVolume({ configMap: { name: "old" } }, 2));
    succeeded(await cluster.kube.kubectl(["-n", shop.namespace, "scale", "deployment/web", "--replicas=7"]));
    await shop.register([withVolume({ emptyDir: {} }, undefined)], NO_RETRY);
    const { spec } = await shop.get(web());
    expect([spec.replicas, spec.template.spec.volumes]).toEqual([7, [{ name: "data", emptyDir: {} }]]);
  });

  test("removes what Helm installed, or a hotfix set, if Argo CD has applied it since", async () => {
    const shop = await cluster.startShop();
    await kubectl(shop, ["create", "--field-manager=helm"], settings("kept", "installed", "foreign"));
    await shop.patch(settings(), { data: { fixed: "1" } });
    await kubectl(shop, BY_ARGO_CD, settings("kept", "installed", "fixed"));
    await shop.register([settings("kept")], NO_RETRY);
    expect(await keysIn(shop)).toEqual(["foreign", "kept"]);
  });

  test("removes a Secret's old key and kubectl's copy of it, and stores neither", async () => {
    const shop = await cluster.startShop();
    const db = (data, stringData?) => secret("db", { data, stringData });
    await kubectl(shop, BY_ARGO_CD, db({ kept: btoa("1"), old: btoa("CANARY") }, { text: "CANARY" }));
    await shop.register([db({ kept: btoa("1") })], NO_RETRY);
    const { data, metadata } = await shop.get(db({}));
    expect([Object.keys(data), metadata.annotations?.[LAST_APPLIED]]).toEqual([["kept"], undefined]);
    expect(await tableText(shop.service.table)).not.toMatch(new RegExp(`CANARY|${btoa("CANARY")}`));
  });

  test.each([
    { option: "ClientSideApplyMigration=false", command: ["apply"] },
    { option: "ServerSideApply=true", command: ["apply", "--field-manager=addon-manager"] },
  ])("with $option leaves the rest of an object that Git has a part of", async ({ option, command }) => {
    const shop = await cluster.startShop();
    await kubectl(shop, command, settings("theirs"));
    await shop.register([settings("ours")], { ...NO_RETRY, syncOptions: [option] });
    expect([await keysIn(shop), (await shop.status()).sync.status]).toEqual([["ours", "theirs"], "Synced"]);
  });

  test("removes a label that leaves managedNamespaceMetadata, and none that kubectl applied", async () => {
    const shop = await cluster.startShop({ hasNamespace: false });
    const namespace = (labels?) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: shop.namespace, labels },
    });
    const managing = (labels) => ({
      ...NO_RETRY,
      syncOptions: ["CreateNamespace=true"],
      managedNamespaceMetadata: { labels },
    });
    await kubectl(shop, [...BY_ARGO_CD, "--server-side"], namespace({ kept: "1", old: "1" }));
    await kubectl(shop, ["apply"], namespace({ theirs: "1" }));
    await shop.register([settings("kept")], managing({ kept: "1", old: "1" }));
    await shop.service.register(shop.define(managing({ kept: "1" })));
    const { labels } = (await shop.get(namespace())).metadata;
    expect(Object.keys(labels)).toEqual(["kept", "kubernetes.io/metadata.name", "theirs"]);
  });

  test("keeps an ignored field under RespectIgnoreDifferences", async () => {
    const shop = await cluster.startShop();
    await kubectl(shop, BY_ARGO_CD, settings("kept", "ignored", "old"));
    await shop.register(
      [settings("kept")],
      { ...NO_RETRY, syncOptions: ["RespectIgnoreDifferences=true"] },
      { ignoreDifferences: [{ kind: "ConfigMap", jsonPointers: ["/data/ignored"] }] },
    );
    expect([await keysIn(shop), (await shop.status()).sync.status]).toEqual([["ignored", "kept"], "Synced"]);
  });

  const texts = (stringData) => secret("db", { stringData });
  const secretKeysIn = async (shop) => Object.keys((await shop.get(texts({}))).data);

  test.each([
    ...APPLIERS,
    { name: "an earlier release", command: ["apply", "--server-side", "--field-manager=driftgate"] },
    { name: "nobody", command: undefined },
  ])("from $name removes a key that leaves stringData, and no key of another's", async ({ command }) => {
    const shop = await cluster.startShop();
    if (command) await kubectl(shop, command, texts({ kept: "1", old: "2" }));
    await shop.register([texts({ kept: "1", old: "2" })], NO_RETRY);
    await shop.patch(texts({}), { stringData: { theirs: "3" } });
    expect(await secretKeysIn(shop)).toEqual(["kept", "old", "theirs"]);
    await shop.push([texts({ kept: "1" })]);
    expect([await secretKeysIn(shop), (await shop.status()).sync.status]).toEqual([
      ["kept", "theirs"],
      "Synced",
    ]);
    expect(await shop.writesOf(shop.sync)).toEqual([]);
  });

  test.each([
    ...APPLIERS,
    { name: "an earlier release", command: ["apply", "--server-side", "--field-manager=driftgate"] },
  ])("from $name removes a key that left stringData before, unless it is ignored", async ({ command }) => {
    const shop = await cluster.startShop();
    await kubectl(shop, command, texts({ kept: "1", ignored: "2", old: "3" }));
    const ignoreDifferences = [{ kind: "Secret", jsonPointers: ["/data/ignored"] }];
    await shop.register([texts({ kept: "1" })], {}, { ignoreDifferences });
    expect((await shop.status()).sync.status).toBe("OutOfSync");
    await shop.sync();
    expect([await secretKeysIn(shop), (await shop.status()).sync.status]).toEqual([
      ["ignored", "kept"],
      "Synced",
    ]);
  });

  test.each([
    { ...APPLIERS[0], rule: { jsonPointers: ["/data", "/spec/replicas"] } },
    { ...APPLIERS[1], rule: { jqPathExpressions: [".data.password", ".spec.replicas"] } },
    { ...APPLIERS[2], rule: { managedFieldsManagers: ["test"] } },
  ])("from $name keeps the live values that $rule ignores", async ({ command, rule }) => {
    const shop = await cluster.startShop();
    const db = texts({ password: "changeme" });
    await kubectl(shop, command, db, web({ replicas: 2 }));
    await shop.patch(db, { stringData: { password: "rotated" } });
    await shop.patch(web(), { spec: { replicas: 7 } });
    const ignoreDifferences = [{ group: "*", kind: "*", ...rule }];
    await shop.register([db, web({ replicas: 2 })], NO_RETRY, { ignoreDifferences });
    await shop.push([db, web({ replicas: 2 }), settings("new")]);
    expect([atob((await shop.get(db)).data.password), (await shop.get(web())).spec.replicas]).toEqual([
      "rotated",
      7,
    ]);
    expect((await shop.status()).sync.status).toBe("Synced");
  });

  const claim = (annotations = {}) => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data", annotations: { "helm.sh/hook": "pre-install", ...annotations } },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
  const deletions = ({ writes }) => writes.filter((write) => write.startsWith("delete"));

  test("runs nothing again in an application that Argo CD has synced, until its manifests change", async () => {
    const shop = await cluster.startShop();
    const seed = annotated(job({ name: "seed" }), { "sync-options": "Force=true,Replace=true" });
    const key = hook("PreSync", texts({ key: "1" }));
    await kubectl(shop, BY_ARGO_CD, claim(), key, seed, settings("kept"));
    const objects = [claim(), key, seed, hook("PostSync", job({ name: "migrate" })), settings("kept")];
    shop.intercept = () => Promise.reject(new Failure("unavailable", "away"));
    await shop.register(objects, NO_RETRY);
    shop.intercept = undefined;
    await shop.requeue();
    await shop.service.register(shop.define({ ...NO_RETRY, retry: { limit: 1 } }));
    expect([(await shop.operation()).phase, deletions(shop)]).toEqual(["Succeeded", []]);
    expect(await shop.existing(job({ name: "migrate" }))).toEqual([]);

    await shop.push([key, seed, settings("kept", "new")]);
    expect(deletions(shop)).toEqual(["delete secrets/db", "delete jobs/seed"]);
  });

  test.each([
    { name: "Argo CD has yet to sync a change", command: BY_ARGO_CD, live: settings() },
    { name: "Argo CD never had the application", command: ["apply"], live: settings("kept") },
  ])("runs the hooks if $name", async ({ command, live }) => {
    const shop = await cluster.startShop();
    await kubectl(shop, command, live);
    await shop.register([hook("PreSync", job({ name: "migrate" })), settings("kept")], NO_RETRY);
    expect(await shop.existing(job({ name: "migrate" }))).toEqual(["migrate"]);
  });

  test.each(["BeforeHookCreation", "HookSucceeded"])(
    "applies a CRD, a Namespace and a kept claim in place if they are hooks with %s",
    async (policy) => {
      const shop = await cluster.startShop();
      const crd = openCrd("Gadget", `${policy.toLowerCase()}.example.com`);
      const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: `${shop.namespace}-hook` } };
      const hooks = (round) =>
        [crd, namespace, claim({ "helm.sh/resource-policy": "keep" })].map((each) =>
          hook("PostSync", annotated(each, { round }), policy),
        );
      // Without a controller, only the test can bind the claim.
      await shop.create(hooks(0)[2]);
      await shop.setStatus(claim(), { phase: "Bound" });
      await shop.register([namespace, settings("kept")], NO_RETRY);
      for (const round of [1, 2]) {
        await shop.push([...hooks(round), settings("kept")]);
        await shop.requeue();
      }
      const lives = await Promise.all(hooks(2).map(shop.get));
      expect(deletions(shop)).toEqual([]);
      expect(lives.map(({ metadata }) => metadata.annotations["argocd.argoproj.io/round"])).toEqual([
        "2",
        "2",
        "2",
      ]);
      await shop.push([settings("kept")]);
      expect([(await shop.operation()).phase, deletions(shop)]).toEqual(["Succeeded", []]);
    },
  );

  test("heals a field that kubectl applies later, even if the cluster is away half way", async () => {
    const shop = await cluster.startShop();
    await shop.register([settings("kept")], { automated: { selfHeal: true } });
    await kubectl(shop, ["apply"], settings("kept", "added"));
    shop.intercept = (what, send) =>
      what.startsWith("apply") ? Promise.reject(new Failure("unavailable", "away")) : send();
    await shop.service.tick();
    expect((await shop.status()).sync.status).not.toBe("Synced");
    shop.intercept = undefined;
    await shop.service.tick();
    expect([await keysIn(shop), (await shop.status()).sync.status]).toEqual([["kept"], "Synced"]);
  });
});
