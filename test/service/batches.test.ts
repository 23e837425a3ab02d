import { describe, expect, test } from "vitest";
import { application, configMap } from "../support/fixtures.ts";
import { startForge } from "../support/repositories.ts";
import { memoryTable, outcomes, startService } from "../support/service.ts";

const NAMES = Array.from({ length: 40 }, (_, index) => `app-${index}`);
const release = (version) =>
  Object.fromEntries(NAMES.map((name) => [`${name}/all.yaml`, configMap(name, { version })]));

/** Forty applications at their first version, and a queued push that changes them all. */
async function startFleet() {
  const [repository, service] = [await (await startForge()).repository(), await startService(memoryTable())];
  await repository.commit(release("1"));
  await service.register(...NAMES.map((name) => application(name, { repoURL: repository.url, path: name })));
  const commit = await repository.commit(release("2"));
  const id = await service.deliver(repository);
  service.ports.batchSize = 4;
  // Waiting for a helper must not use up its hold.
  service.ports.clock.sleep = () => new Promise((resolve) => setImmediate(resolve));

  async function expectAllAt(wanted) {
    const claims = await Promise.all(NAMES.map(async (name) => (await service.claims(name))[0].commit));
    const shown = await Promise.all(NAMES.map(async (name) => (await service.status(name)).sync.revision));
    expect(new Set([...claims, ...shown])).toEqual(new Set([wanted]));
  }
  async function expectWholeRun() {
    const run = await service.run(id);
    expect(outcomes(run)).toEqual(Object.fromEntries(NAMES.map((name) => [name, "planned"])));
    expect(run.patches.map(({ patch }) => patch.status.sync.revision)).toEqual(NAMES.map(() => commit));
    await expectAllAt(commit);
  }
  const logged = (message) => service.logs.filter((line) => line.message === message);
  return { ...service, repository, commit, id, expectAllAt, expectWholeRun, logged };
}

/** The lease's holder. Its own work stands still until the first batch that it offers has had `helper`. */
function drainWithHelper({ ports, drain }, helper) {
  let helped: Promise<unknown> | undefined;
  const store = {
    ...ports.store,
    putRender: async (...given) => {
      await helped;
      return ports.store.putRender(...given);
    },
    offerBatch: (...given) => {
      const offered = ports.store.offerBatch(...given);
      helped ??= offered.then(helper).catch(() => {});
      return offered;
    },
  };
  return drain({ store });
}

describe("a large run", () => {
  test("is shared with the workers that it wakes, which use its commits though the branch has moved", async () => {
    const fleet = await startFleet();
    await drainWithHelper(fleet, async () => {
      await fleet.repository.commit(release("3"));
      await fleet.drain();
    });
    await fleet.expectWholeRun();
    expect(fleet.logged("batch done")[0]).toMatchObject({ run: fleet.id, applications: 4 });
    expect(fleet.logged("run interrupted")).toEqual([]);
  });

  test("takes back what nobody takes", async () => {
    const fleet = await startFleet();
    await fleet.drain();
    await fleet.expectWholeRun();
    expect(fleet.table.calls.some(({ input }) => input.Item?.pk.S.endsWith("#batches"))).toBe(true);
    expect(await fleet.ports.store.listOpenBatches()).toEqual([]);
  });

  test("begins again under a new fence if a helper stalls, which then cannot write", async () => {
    const fleet = await startFleet();
    const { store } = fleet.ports;
    let [stall, wake, helper] = [];
    const [stalled, woken] = [new Promise((done) => (stall = done)), new Promise((done) => (wake = done))];
    const putRender = (...given) => {
      stall();
      return woken.then(() => store.putRender(...given));
    };
    await drainWithHelper(fleet, async () => {
      helper = fleet.drain({ store: { ...store, putRender, holdBatch: async () => {} } });
      await stalled;
      fleet.wait(60);
    });
    expect(fleet.logged("run interrupted")).toMatchObject([{ run: fleet.id }]);

    const later = await fleet.repository.commit(release("3"));
    await fleet.drain();
    wake();
    await helper;
    await fleet.expectAllAt(later);
  });

  test("goes on in as many invocations as it needs, and none counts as a failed attempt", async () => {
    const fleet = await startFleet();
    const { ports } = fleet;
    // Each application uses up the whole invocation.
    const putRender = (...given) => {
      fleet.wait(1000);
      return ports.store.putRender(...given);
    };
    let invocations = 0;
    for (; (await fleet.run(fleet.id)).state !== "done"; invocations++) {
      await fleet.drain(
        { store: { ...ports.store, putRender }, batchSize: 100 },
        ports.clock.now() + 450_000,
      );
      expect((await ports.store.getQueuedRun(fleet.id))?.attempts ?? 1).toBe(1);
    }
    expect(invocations).toBeGreaterThan(1);
    expect(fleet.logged("run handed on")).toHaveLength(invocations - 1);
    await fleet.expectWholeRun();
  });

  test("keeps to the time limit while the branch moves", async () => {
    const fleet = await startFleet();
    const { store, clock } = fleet.ports;
    const putRender = (...given) => {
      fleet.wait(1000);
      return store.putRender(...given);
    };
    for (const version of ["3", "4", "5"]) {
      await fleet.drain({ store: { ...store, putRender }, batchSize: 100 }, clock.now() + 450_000);
      await fleet.repository.commit(release(version));
    }
    expect(fleet.logged("run handed on")).toHaveLength(3);
  });

  test("is not given up while each attempt publishes more", async () => {
    const fleet = await startFleet();
    const { store } = fleet.ports;
    for (let attempt = 0; attempt < 10; attempt++) {
      let allowed = 4;
      const putRender = (...given) =>
        allowed-- > 0 ? store.putRender(...given) : Promise.reject(new Error("away"));
      await fleet.drain({ store: { ...store, putRender } });
    }
    expect(fleet.runMetrics.filter(({ run }) => run === fleet.id).map(({ metric }) => metric)).toEqual([
      ...Array(9).fill("RunInterrupted"),
      "RunDone",
    ]);
    await fleet.expectWholeRun();
  });
});

test("an application that an interrupted attempt ceased to share an object with still gets its patch", async () => {
  const forge = await startForge();
  const [ours, theirs, service] = [
    await forge.repository(),
    await forge.repository("other"),
    await startService(),
  ];
  for (const repository of [ours, theirs]) await repository.commit({ "app/a.yaml": configMap("shared") });
  await service.register(
    ...Object.entries({ ours, theirs }).map(([name, { url }]) =>
      application(name, { repoURL: url, path: "app" }),
    ),
  );
  await ours.commit({ "app/a.yaml": configMap("own") });
  const id = await service.deliver(ours);
  await service.drain({
    store: { ...service.ports.store, putPointer: () => Promise.reject(new Error("away")) },
  });
  await service.drain();
  expect((await service.run(id)).patches.map(({ name }) => name).sort()).toEqual(["ours", "theirs"]);
});
