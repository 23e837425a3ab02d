import { beforeAll, expect, test } from "vitest";
import { configMap } from "../support/fixtures.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { tableText } from "../support/service.ts";
import { annotated, hook, inWave, openCrd, startSyncedCluster } from "../support/synced-cluster.ts";

const CHECK = `
  local hs = { status = "Progressing", message = "waiting for the queue" }
  if obj.status == nil then return hs end
  if obj.status.fault then return { status = "Degraded", message = "it broke: " .. obj.status.fault } end
  if table.getn(obj.status.shards) == obj.spec.shards then return { status = "Healthy" } end
  hs.message = string.format("%d of %s shards are open", #obj.status.shards, obj.spec.shards)
  return hs`;
const OWN_KEYS = {
  "resource.customizations.health.example.com_Queue": CHECK,
  "resource.customizations.useOpenLibs.example.com_Queue": "true",
};
const OLDER_FORM = {
  "resource.customizations": JSON.stringify({
    "*.com/Q*": { "health.lua": CHECK, "health.lua.useOpenLibs": true },
  }),
};

const queue = {
  apiVersion: "example.com/v1",
  kind: "Queue",
  metadata: { name: "jobs" },
  spec: { shards: 2 },
};
const later = inWave(1, configMap("later"));

describeWith(...KUBERNETES)("health under sync", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startSyncedCluster();
    await Promise.all([openCrd("Queue"), openCrd("Rollout", "argoproj.io")].map(cluster.define));
  });

  async function startWith(settings, objects) {
    const shop = await cluster.startShop();
    await shop.service.register(configMap("argocd-cm", settings, { namespace: "argocd" }));
    await shop.register(objects);
    return shop;
  }

  test.each([
    ["keys of its own", OWN_KEYS],
    ["a wildcard in the older form", OLDER_FORM],
  ])("a wave waits for a Lua check under %s", async (_, settings) => {
    const shop = await startWith(settings, [queue, later]);
    expect((await shop.operation()).message).toContain("it is Progressing: waiting for the queue");

    // The generic check would take this for healthy.
    await shop.setStatus(queue, { shards: ["a"], conditions: [{ type: "Ready", status: "True" }] });
    await shop.requeue();
    expect((await shop.operation()).message).toContain("1 of 2 shards are open");
    expect(await shop.existing(later)).toEqual([]);

    await shop.setStatus(queue, { shards: ["a", "b"] });
    await shop.requeue();
    expect(await shop.existing(later)).toEqual(["later"]);
    expect(await shop.status()).toMatchObject({
      health: { status: "Healthy" },
      operationState: { phase: "Succeeded" },
    });
  });

  test("Degraded fails the sync, and the status's own text is not stored", async () => {
    const shop = await startWith(OWN_KEYS, [queue, later]);
    await shop.setStatus(queue, { fault: "hunter2 was refused" });
    await shop.requeue();
    expect(await shop.status()).toMatchObject({
      health: { status: "Degraded" },
      conditions: [{ type: "SyncError", message: expect.stringContaining("it is Degraded: it broke: ...") }],
    });
    expect(await shop.existing(later)).toEqual([]);
    expect(await tableText(shop.service.table)).not.toContain("hunter2");
  });

  test("a check that fails holds the wave and says why, until it is mended", async () => {
    const key = "resource.customizations.health.example.com_Queue";
    const shop = await startWith({ [key]: "return obj.status.health" }, [queue, later]);
    expect(await shop.status()).toMatchObject({
      health: { status: "Unknown" },
      operationState: {
        phase: "Running",
        message: expect.stringContaining(
          "the health check for example.com/Queue in argocd-cm failed: line 1",
        ),
      },
    });
    expect(await shop.existing(later)).toEqual([]);

    await shop.service.register(
      configMap("argocd-cm", { [key]: 'return { status = "Healthy" }' }, { namespace: "argocd" }),
    );
    await shop.requeue();
    expect(await shop.existing(later)).toEqual(["later"]);
  });

  test("a hook runs until its check says that it is healthy", async () => {
    const shop = await startWith(OWN_KEYS, [hook("PreSync", queue), later]);
    expect(await shop.existing(queue, later)).toEqual(["jobs"]);
    await shop.setStatus(queue, { shards: ["a", "b"] });
    await shop.requeue();
    expect(await shop.existing(later)).toEqual(["later"]);
  });

  test("an object with ignore-healthcheck leaves its application healthy", async () => {
    const shop = await startWith(OWN_KEYS, [annotated(queue, { "ignore-healthcheck": true })]);
    expect((await shop.status()).health).toEqual({ status: "Healthy" });
  });

  test("a wave waits for a Rollout that has no status yet", async () => {
    const rollout = { apiVersion: "argoproj.io/v1", kind: "Rollout", metadata: { name: "web" }, spec: {} };
    const shop = await startWith({}, [rollout, later]);
    expect((await shop.status()).resources[0].health.status).toBe("Progressing");
    expect(await shop.existing(later)).toEqual([]);
    await shop.setStatus(rollout, { observedGeneration: "1", phase: "Healthy" });
    await shop.requeue();
    expect(await shop.existing(later)).toEqual(["later"]);
  });
});
