import { beforeAll, expect, test } from "vitest";
import { configMap, secret, stream } from "../support/fixtures.ts";
import { chart, under } from "../support/helm.ts";
import { describeWith, KUBERNETES, programs } from "../support/programs.ts";
import { encrypted, sealed } from "../support/sops.ts";
import { hook, startSyncedCluster } from "../support/synced-cluster.ts";

const NO_RETRY = { automated: { prune: true }, retry: { limit: 0 } };
const plain = configMap("plain", { key: "git" });

describeWith(...KUBERNETES)("a sync of values that Git does not tell", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
  });

  test.each([
    ["SOPS encrypts", sealed(secret("db", { stringData: { key: encrypted("a") } }))],
    ["vault placeholder", secret("db", { data: { key: "<key>" } })],
    ["vault placeholder", hook("Sync", configMap("db", { key: "<path:kv/shop#key>" }))],
  ])("refuses an object with the words %j, and applies nothing", async (cause, object) => {
    const shop = await cluster.startShop();
    await shop.register([plain, object], NO_RETRY);
    expect(shop.writes).toEqual([]);
    const operation = await shop.operation();
    expect(operation.phase).toBe("Failed");
    expect(JSON.stringify(operation)).toMatch(new RegExp(`data.key [^"]*${cause}`));
  });

  test("keeps a Secret that is encrypted in a later commit, even with its name", async () => {
    const shop = await cluster.startShop();
    const db = secret("db", { stringData: { key: "real" } });
    await shop.register([plain, db], NO_RETRY);
    const whole = { apiVersion: encrypted("v"), kind: encrypted("k"), metadata: { name: encrypted("n") } };
    await shop.push([plain, sealed({ ...whole, stringData: { key: encrypted("a") } })]);
    await shop.requeue(600);
    expect((await shop.operation()).phase).toBe("Failed");
    expect((await shop.get(db)).data).toEqual({ key: btoa("real") });
  });

  test.skipIf(!programs.helm)(
    "writes a real change beside a random password, and keeps the password",
    async () => {
      const shop = await cluster.startShop();
      const db = (host?, user?) =>
        secret("db", {
          stringData: {
            user,
            password: "{{ $p }}",
            url: `pg://shop:{{ $p }}@${host}`,
            own: "salt={{ randAlpha 20 }}",
          },
        });
      const commit = (host, user) =>
        shop.repository.commit(
          under(
            "shop",
            chart("shop", { "templates/db.yaml": `{{ $p := randAlphaNum 20 }}\n${stream(db(host, user))}` }),
          ),
        );
      await commit("old", "first");
      await shop.service.register(cluster.clusterSecret(), shop.define(NO_RETRY));
      const { data } = await shop.get(db());

      await commit("old", "second");
      await shop.service.push(shop.repository);
      expect((await shop.get(db())).data).toEqual({ ...data, user: btoa("second") });

      await commit("new", "second");
      await shop.service.push(shop.repository);
      const url = btoa(`pg://shop:${atob(data.password)}@new`);
      expect((await shop.get(db())).data).toEqual({ ...data, user: btoa("second"), url });
    },
  );
});
