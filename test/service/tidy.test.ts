import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { tidy } from "../../lib/service/jobs/tidy.ts";
import { loadFleet } from "../../lib/service/state/fleet.ts";
import { configMap } from "../support/fixtures.ts";
import { startGuarded } from "../support/guard.ts";
import { scanTable, startService } from "../support/service.ts";

/** Half a day of the schedule's clean-up, in which everything has a turn. */
async function tidyAll({ ports, wait }) {
  const fleet = await loadFleet(ports.store);
  for (let minute = 0; minute < 720; minute++) {
    wait(60);
    await tidy(ports, fleet);
  }
}

const itemsUnder = async (table, prefix) =>
  (await scanTable(table)).filter(({ pk }) => pk.S.startsWith(`test#${prefix}`));

test("the plans of old revisions expire, and the current one does not", async () => {
  const service = await startGuarded({ "shop/a.yaml": configMap("a") });
  await service.push({ "shop/b.yaml": configMap("b") });
  await service.push({ "shop/c.yaml": configMap("c") });
  const { store, clock } = service.ports;
  // As if the current revision had been replaced for a moment.
  await store.expirePlans("argocd/shop", Number.POSITIVE_INFINITY, clock.now());
  await tidyAll(service);
  const plans = (await itemsUnder(service.table, "plans#")).sort((a, b) => a.sk.S.localeCompare(b.sk.S));
  expect(plans.map(({ expiresAt }) => !!expiresAt)).toEqual([true, true, false]);
  for (const prefix of ["history#", "render#", "applications", "object#"])
    expect((await itemsUnder(service.table, prefix)).filter(({ expiresAt }) => expiresAt)).toEqual([]);
});

test("chunks that no item uses are deleted, after a time of grace, and those in use stay", async () => {
  const service = await startService();
  const { store, clock } = service.ports;
  const large = () => ({
    type: "configmap",
    namespace: "a",
    name: "a",
    data: { v: randomBytes(400_000).toString("hex") },
  });
  const [first, second] = [large(), large()];
  for (const registration of [first, second, first]) await store.putRegistration(registration, 1);
  const chunks = async () => (await itemsUnder(service.table, "chunk#")).length;
  expect(await chunks()).toBe(6);

  for (const _ of [1, 2]) await store.dropUnusedChunks("", clock.now());
  expect(await chunks()).toBe(6);
  await tidyAll(service);
  expect([await chunks(), (await itemsUnder(service.table, "chunked")).length]).toEqual([2, 1]);
  expect(await store.listRegistrations()).toEqual([first]);
});

test("the schedule takes its turn at the clean-up, and a fault there stops nothing", async () => {
  const { ports, tick, logs } = await startService();
  ports.store.dropUnusedChunks = () => Promise.reject(new Error("away"));
  await tick();
  expect(logs).toMatchObject([{ level: "warn", message: "the clean-up was interrupted" }]);
});
