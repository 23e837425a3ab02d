import { beforeAll, expect, test } from "vitest";
import { unregister } from "../../lib/service/registry/unregister.ts";
import { argoSecret, configMap, stream } from "../support/fixtures.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { applicationSet, list } from "../support/sets.ts";
import { hook, startSyncedCluster } from "../support/synced-cluster.ts";

const PRUNES = { automated: { prune: true, allowEmpty: true } };
const HOME = { destination: { name: "in-cluster", namespace: "argocd" } };
const [a, farewell] = [configMap("a"), configMap("farewell")];

describeWith(...KUBERNETES)("unregistering, on a cluster that syncs", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
  });

  /** Each definition asks for its objects to be deleted with it. */
  async function start() {
    const shop = await cluster.startShop();
    const cascading = (definition) => ({
      ...definition,
      metadata: { ...definition.metadata, finalizers: ["resources-finalizer.argocd.argoproj.io"] },
    });
    const application = cascading(shop.define(PRUNES));
    const setOver = (generator) =>
      applicationSet([generator], {
        name: "teams",
        metadata: { name: "shop", finalizers: application.metadata.finalizers },
        template: application.spec,
      });
    const parentOf = async (child) => {
      await shop.repository.commit({ "root/all.yaml": stream(child) });
      return cascading(shop.define(PRUNES, { name: "root", ...HOME }));
    };
    await shop.commit([a, hook("PreDelete", farewell)]);
    async function remove(kind, name) {
      await unregister(shop.service.ports, JSON.stringify({ resources: [{ kind, name }] }));
      await shop.service.drain();
      await shop.requeue();
      await shop.service.tick();
    }
    return { ...shop, application, set: setOver(list({})), setOver, parentOf, remove };
  }

  test.each([
    { name: "an application", root: (shop) => shop.application },
    { name: "its set", root: (shop) => shop.set },
    { name: "its parent", root: (shop) => shop.parentOf(shop.application) },
    { name: "its set's parent", root: (shop) => shop.parentOf(shop.set) },
  ])("$name writes nothing to the cluster", async ({ root }) => {
    const shop = await start();
    const { kind, metadata, ...rest } = await root(shop);
    await shop.service.register(cluster.clusterSecret(), { kind, metadata, ...rest });
    expect(await shop.existing(a, farewell)).toEqual(["a"]);

    expect(await shop.writesOf(() => shop.remove(kind, metadata.name))).toEqual([]);
    expect([await shop.existing(a, farewell), await shop.status()]).toEqual([["a"], undefined]);
  });

  test("a cluster that a remaining set generates from is refused", async () => {
    const shop = await start();
    const edge = argoSecret("cluster", "edge", { name: "edge", server: "https://edge.example.test" });
    edge.metadata.labels.tier = "edge";
    const set = shop.setOver({ clusters: { selector: { matchLabels: { tier: "edge" } } } });
    await shop.service.register(cluster.clusterSecret(), edge, set);
    await expect(shop.remove("Secret", "edge")).rejects.toThrow(
      "ApplicationSet argocd/teams may generate from Secret argocd/edge",
    );

    await shop.service.register(cluster.clusterSecret({ sync: false }));
    await shop.remove("Secret", "edge");
    expect([await shop.existing(a), await shop.status()]).toEqual([["a"], undefined]);
  });

  test.each([
    { maker: "Application argocd/root", define: (shop) => shop.parentOf(shop.application) },
    { maker: "ApplicationSet argocd/teams", define: (shop) => shop.set },
  ])("an application that $maker would take over is refused", async ({ maker, define }) => {
    const shop = await start();
    await shop.service.register(cluster.clusterSecret(), shop.application, await define(shop));
    await expect(shop.remove("Application", "shop")).rejects.toThrow(
      `${maker} would take Application argocd/shop over`,
    );
  });

  test("so is one that a set wants among more than its message names", async () => {
    const shop = await start();
    const names = ["a1", "a2", "a3", "a4", "a5", "a6"];
    await shop.repository.commit(
      Object.fromEntries(names.map((name) => [`${name}/a.yaml`, configMap(name)])),
    );
    const set = applicationSet([list(...names.map((name) => ({ name })))], {
      name: "teams",
      template: shop.application.spec,
      metadata: { name: "{{.name}}" },
    });
    await shop.service.register(
      cluster.clusterSecret(),
      ...names.map((name) => shop.define(PRUNES, { name })),
      set,
    );
    await expect(shop.remove("Application", "a6")).rejects.toThrow("would take Application argocd/a6 over");
    await shop.service.register(shop.application);
    await shop.remove("Application", "shop");
    expect(await shop.status()).toBeUndefined();
  });

  test("a failing application is refused while another's objects may have moved to it", async () => {
    const shop = await start();
    const [b, c] = [configMap("b"), configMap("c")];
    await shop.repository.commit({ "shop/all.yaml": stream(a, b), "other/all.yaml": stream(c) });
    await shop.service.register(
      cluster.clusterSecret(),
      shop.application,
      shop.define(PRUNES, { name: "other" }),
    );
    await shop.repository.commit({
      "shop/all.yaml": stream(a),
      "other/all.yaml": stream(b, c),
      "other/bad.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: [",
    });
    await shop.service.push(shop.repository);
    await expect(shop.remove("Application", "other")).rejects.toThrow(
      "Application argocd/shop has objects that may have moved to Application argocd/other",
    );
    expect(await shop.existing(a, b, c)).toEqual(["a", "b", "c"]);
  });

  test("argocd-cm is refused while its ignoreDifferences hold a sync back", async () => {
    const shop = await start();
    const settings = configMap("argocd-cm", {
      "resource.customizations.ignoreDifferences.ConfigMap": "jsonPointers: [/data/k]",
    });
    await shop.service.register(cluster.clusterSecret(), settings, shop.application);
    await expect(shop.remove("ConfigMap", "argocd-cm")).rejects.toThrow(
      "syncs under the ignoreDifferences of",
    );
  });
});
