import { describe, expect, test } from "vitest";
import { blame } from "../../lib/service/queries/blame.ts";
import { offers, takes, taking } from "../support/dependencies.ts";
import { configMap, deployment, review, secret, stream } from "../support/fixtures.ts";
import { ARGOCD, by, managedBy, startGuarded } from "../support/guard.ts";

const PASSWORD = "correct-horse-battery";
const DSN = `postgres://shop:${PASSWORD}@orders`;
const vault = secret("db", { stringData: { password: PASSWORD } });
const files = (...objects) => ({ "shop/all.yaml": stream(...objects) });

async function start(objects, guard = "warn") {
  const service = await startGuarded(files(...objects), { guard });
  return {
    ...service,
    /** All that people are told about an object. */
    told: async (kind, name, ...replies) =>
      JSON.stringify([
        replies,
        await blame(service.ports.store, { kind, name }),
        await service.overview("shop"),
        await service.overview(),
        await service.status("shop"),
      ]),
  };
}

function expectHidden(text) {
  expect(text).toContain("(secret)");
  expect(text).not.toContain("correct");
}

describe("what the guard says leaves out a derived value", () => {
  const long = `${"x".repeat(20)}${PASSWORD}${"x".repeat(300)}`;

  test.each([
    [
      "in a field",
      { container: { env: [{ name: "DSN", value: DSN }] } },
      { container: { env: [{ name: "DSN", value: "a" }] } },
    ],
    ["in an item that is removed", { container: { env: [{ name: "DSN", value: long }] } }, {}],
    ["in a list that is owned whole", { container: { args: ["--dsn", DSN] } }, { container: { args: [] } }],
    ["in a set", { metadata: { finalizers: [`a.test/${PASSWORD}`] } }, {}],
  ])("%s", async (_, git, edited) => {
    for (const guard of ["warn", "enforce"]) {
      const { admit, told } = await start([vault, deployment(git)], guard);
      const reply = await admit(review(deployment(git), deployment(edited)));
      expectHidden(JSON.stringify(reply));
      expectHidden(await told("deploy", "web"));
    }
  });

  test("and not the other values of that object", async () => {
    const web = (image) => deployment({ image, container: { env: [{ name: "DSN", value: DSN }] } });
    const { admit } = await start([vault, web("web:1")], "enforce");
    expect((await admit(review(web("web:1"), web("web:2")))).status.message).toContain('Git has "web:1"');
  });

  test("once its Secret is added, though the object is unchanged", async () => {
    const settings = (dsn) => configMap("settings", { dsn });
    const { admit, push } = await start([settings(DSN)], "enforce");
    const denial = async () => (await admit(review(settings(DSN), settings("a")))).status.message;
    expect(await denial()).toContain(PASSWORD);
    await push(files(vault, settings(DSN)));
    expectHidden(await denial());
  });

  test("and drift stands, whether or not the value is hidden", async () => {
    const settings = (dsn) => configMap("settings", { dsn });
    const { admit, push, overview } = await start([settings(long)]);
    await admit(review(settings(long), settings("a")));
    await push(files(vault, settings(long)));
    expect((await overview("shop")).drift).toMatchObject([{ field: "data.dsn", git: "(secret)" }]);
  });

  test("after Git has dropped it", async () => {
    const finalizer = `a.test/${PASSWORD}`;
    const web = deployment({ metadata: { finalizers: [finalizer] } });
    const live = managedBy(web, {
      argocd: { "f:metadata": { "f:finalizers": { [`v:"${finalizer}"`]: {} } } },
    });
    const { admit, push, told } = await start([vault, web]);
    await admit(review(web, deployment()));
    await admit(review(live, live, by(ARGOCD)));
    await push(files(vault, deployment()));
    expectHidden(await told("deploy", "web"));
  });
});

describe("a derived value that an input reads", () => {
  const source = (more = {}) =>
    configMap("source", { dsn: DSN }, { annotations: offers("dsn", "data.dsn", more) });
  const consumer = (data = {}, more = {}) =>
    configMap("consumer", data, { annotations: takes("dsn", ["data.copy"], more) });

  async function startWith(offering, reader) {
    const service = await start([vault, offering, reader], "enforce");
    await service.admit(review(undefined, offering, by(ARGOCD)));
    await service.takeWakes();
    return service;
  }

  test("is filled in, and hidden where it arrives", async () => {
    const { admit, told } = await startWith(source(), consumer());
    const { patch } = await admit(review(undefined, consumer(), by(ARGOCD)), "in-cluster", {
      phase: "mutate",
    });
    expect(atob(patch)).toContain(DSN);
    const reply = await admit(review(consumer({ copy: DSN }), consumer({ copy: "mine" })));
    expectHidden(reply.status.message);
    expectHidden(await told("cm", "consumer"));
  });

  test("stays hidden in a text that another input edits", async () => {
    const store = { apiVersion: "v1", kind: "ConfigMap", name: "source" };
    const operations = [
      {
        type: "jsonPatch",
        op: "add",
        toFieldPath: "data.json",
        toDataPath: "host",
        valueFrom: { fieldPath: "data.host" },
      },
    ];
    const open = configMap("source", { host: "a" });
    const edited = (json) =>
      taking(configMap("consumer", { json }), [{ inputStore: { ...store, operations } }]);
    const { admit } = await startWith(open, edited(JSON.stringify({ dsn: DSN })));
    const reply = await admit(review(edited(JSON.stringify({ dsn: DSN, host: "a" })), edited("{}")));
    expectHidden(reply.status.message);
  });

  test("is not in the reason to wait", async () => {
    const conditions = [{ fieldPath: "data.dsn", op: "eq", value: "ready" }];
    const { admit, told } = await startWith(source({ conditions }), consumer());
    const text = await told("cm", "consumer", await admit(review(undefined, consumer(), by(ARGOCD))));
    expect(text).toContain("data.dsn does not meet its eq condition");
    expect(text).not.toContain("correct");
  });

  test("is not in the reason of the consumer's own condition", async () => {
    const open = configMap("source", { dsn: "open" }, { annotations: offers("dsn", "data.dsn") });
    const gated = consumer(
      { own: DSN },
      { conditions: [{ fieldPath: "data.own", op: "eq", value: "ready" }] },
    );
    const { admit, takeWakes, told } = await startWith(open, gated);
    await admit(review(undefined, { ...gated, data: { own: DSN, copy: "open" } }, by(ARGOCD)));
    await takeWakes();
    const text = await told("cm", "consumer");
    expect(text).toContain("data.own does not meet its eq condition");
    expect(text).not.toContain("correct");
  });
});
