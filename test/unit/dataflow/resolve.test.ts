import { describe, expect, test } from "vitest";
import { objectsToRead, resolveInputs } from "../../../lib/dataflow/resolve.ts";
import { input, linked, named, offering, resolved, taking, thing } from "../../support/dependencies.ts";
import { configMap, secret } from "../../support/fixtures.ts";

const DB = thing("Database", "db");
const WEB = thing("Server", "web");

/** `web` takes `status.value` of `db` to `spec.value`. */
function resolve(status, { output = {}, given = {}, spec = {}, live = [], metadata = {} } = {}) {
  const objects = linked(
    offering(DB, [{ name: "out", fieldPath: "status.value", ...output }]),
    taking({ ...WEB, spec }, [input("out", ["spec.value"], given)]),
  );
  return resolved(objects, "web", { ...DB, metadata: { name: "db", ...metadata }, status }, ...live);
}

describe("an output", () => {
  test.each([["text"], [0], [false], [1.5], [2n ** 60n], [[]], [{ a: [1] }]])(
    "gives %s with its type",
    (value) => {
      const { held, unsatisfied, manifest } = resolve({ value });
      expect([held, unsatisfied, manifest.spec]).toEqual([false, [], { value }]);
    },
  );

  test.each([
    [{}, "status.value not found in object"],
    [{ value: null }, "status.value not found in object"],
    [{ value: "" }, "status.value is empty"],
  ])("is not ready with the status %j", (status, reason) => {
    expect(resolve(status)).toMatchObject({
      held: true,
      unsatisfied: [
        {
          state: "waiting",
          reason: `out, from Database shop/db: ${reason}`,
          from: { apiVersion: "example.com/v1", kind: "Database", name: "db", fieldPath: "status.value" },
          to: { apiVersion: "example.com/v1", kind: "Server", name: "web", fieldPaths: ["spec.value"] },
        },
      ],
    });
  });

  test("with neither path nor conditions is ready before its object exists", () => {
    const objects = linked(offering(DB, [{ name: "out" }]), taking(WEB, [input("out")]));
    expect(resolved(objects, "web").held).toBe(false);
    expect(objectsToRead(named(objects, "web"))).toEqual([]);
  });

  test.each([
    { metadata: { generation: 2 }, observedGeneration: 1, held: true },
    { metadata: { generation: 2 }, observedGeneration: 2, held: false },
    { metadata: { generation: 2 }, observedGeneration: undefined, held: false },
    { metadata: { generation: 2 }, observedGeneration: "6c9f7d", held: false },
    { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" }, observedGeneration: undefined, held: true },
  ])(
    "of $metadata, observed at $observedGeneration: held is $held",
    ({ metadata, observedGeneration, held }) => {
      expect(resolve({ value: "a", observedGeneration }, { metadata }).held).toBe(held);
    },
  );
});

describe("conditions", () => {
  const holds = (actual, condition) =>
    !resolve(
      { value: "a", actual, wanted: 3 },
      { output: { conditions: [{ fieldPath: "status.actual", ...condition }] } },
    ).held;

  test.each([
    ["Ready", "eq", "Ready", true],
    ["Ready", "eq", "ready", false],
    [3, "eq", 3, true],
    [3, "eq", "3", true],
    [2, "eq", 3, false],
    [0, "eq", 0, true],
    [0, "eq", undefined, false],
    [true, "eq", "true", true],
    [false, "eq", false, true],
    [false, "notEq", true, true],
    [3, "notEq", "3", false],
    [undefined, "notEq", "x", false],
    [["a"], "eq", "a", false],
    [{ a: 1 }, "eq", { a: 1 }, true],
    [0, "notEmpty", undefined, true],
    ["", "notEmpty", undefined, false],
    [[], "notEmpty", undefined, false],
  ])("%j %s %j is %s", (actual, op, value, want) => expect(holds(actual, { op, value })).toBe(want));

  test("may compare two fields, unless they have a value", () => {
    const condition = { op: "eq", valueFrom: { fieldPath: "status.wanted" } };
    expect([holds(3, condition), holds(2, condition), holds(2, { ...condition, value: 2 })]).toEqual([
      true,
      false,
      true,
    ]);
  });

  test("replace the test for an empty text, and read the output's own value", () => {
    expect(resolve({ value: "" }, { output: { conditions: [{ op: "eq", value: "" }] } }).held).toBe(false);
  });

  test("each false one is reported, with actual and expected", () => {
    const conditions = [
      { op: "eq", fieldPath: "status.ready", value: 3 },
      { op: "notEq", value: "pending" },
    ];
    expect(resolve({ value: "pending", ready: 1 }, { output: { conditions } }).unsatisfied[0].reason).toBe(
      'out, from Database shop/db: status.ready is 1, expected 3; status.value is "pending", expected anything but "pending"',
    );
  });

  test("of an input hold up updates, and not the creation", () => {
    const given = { conditions: [{ op: "eq", fieldPath: "status.idle", value: true }] };
    const heldWith = (...live) => resolve({ value: "a" }, { given, live }).held;
    const web = (idle) => ({ ...WEB, status: { idle } });
    expect([heldWith(), heldWith(web(false)), heldWith(web(true))]).toEqual([false, true, false]);
  });
});

describe("writing", () => {
  const written = (present, value, given = {}) =>
    resolve({ value }, { spec: { value: present }, given }).manifest.spec.value;

  test("a map overwrites, and a list is appended", () => {
    expect(written({ a: 1 }, { b: 2 })).toEqual({ b: 2 });
    expect(written(["a"], ["a", "b"])).toEqual(["a", "a", "b"]);
  });

  test("an item replaces the first that agrees on any one merge key, as text", () => {
    const present = [{ name: "a", old: true }, { path: "/b" }, { name: 1 }];
    const value = [{ name: "a" }, { name: "c", path: "/b" }, { name: 1 }, {}];
    expect(written(present, value, { strategyMergeKeys: ["name", "path"] })).toEqual([
      { name: "a" },
      { name: "c", path: "/b" },
      { name: 1 },
      { name: 1 },
      {},
    ]);
  });

  test("a list for a field that is none is invalid", () => {
    expect(resolve({ value: ["a"] }, { spec: { value: "text" } })).toMatchObject({
      held: true,
      unsatisfied: [{ state: "invalid", reason: expect.stringContaining("is a list, and the field is not") }],
    });
  });

  test("__proto__ is data, as an output's name, in a value and in a path", () => {
    const value = JSON.parse('{"__proto__":{"polluted":true}}');
    const objects = linked(
      offering(DB, [{ name: "__proto__", fieldPath: "status.value" }]),
      taking(WEB, [input("__proto__", ["spec.__proto__"])]),
    );
    const { spec } = resolved(objects, "web", { ...DB, status: { value } }).manifest;
    expect(JSON.stringify(spec)).toBe('{"__proto__":{"__proto__":{"polluted":true}}}');
    expect({}.polluted).toBeUndefined();
  });
});

test("every unmet input is reported, and unreadable is not waiting", () => {
  const sightings = {
    ready: { state: "present", object: { data: { a: "1" } }, unconfirmed: true },
    absent: { state: "absent" },
    away: { state: "unreadable", reason: "timed out" },
    odd: { state: "present", object: { data: "text" } },
  };
  const names = Object.keys(sightings);
  const objects = linked(
    ...names.map((name) => offering(configMap(name), [{ name, fieldPath: "data.a" }])),
    taking(
      WEB,
      names.map((name) => input(name, [`spec.${name}`])),
    ),
  );
  const { unsatisfied, manifest, readings } = resolveInputs(
    named(objects, "web"),
    ({ name }) => sightings[name],
  );
  expect(unsatisfied.map(({ output, state }) => [output, state])).toEqual([
    ["absent", "waiting"],
    ["away", "unreadable"],
    ["odd", "invalid"],
  ]);
  expect(manifest.spec).toEqual({ ready: "1" });
  expect(readings[0].unconfirmed).toBe(true);
});

describe("a Secret", () => {
  const live = secret("vault", { data: { password: btoa("CANARY") } });
  const resolveFrom = (output, given = {}, ...more) =>
    resolved(
      linked(
        offering(secret("vault", {}), [{ name: "out", ...output }]),
        taking(WEB, [input("out", ["spec.value"], given)]),
      ),
      "web",
      live,
      ...more,
    );

  test("is read as it is by data, and decoded by stringData", () => {
    expect(resolveFrom({ fieldPath: "data.password" }).manifest.spec.value).toBe(btoa("CANARY"));
    expect(resolveFrom({ fieldPath: "stringData.password" }).manifest.spec.value).toBe("CANARY");
  });

  test("is in no reason, from the source or from the consumer", () => {
    const { unsatisfied } = resolveFrom(
      { fieldPath: "stringData.password", conditions: [{ op: "eq", value: "CANARY-2" }] },
      { conditions: [{ op: "eq", fieldPath: "spec.value", value: "x" }] },
      { ...WEB, spec: { value: "CANARY" } },
    );
    expect(unsatisfied).toHaveLength(2);
    expect(JSON.stringify(unsatisfied)).not.toContain("CANARY");
  });
});

describe("stores", () => {
  const store = (...operations) => ({ apiVersion: "v1", kind: "ConfigMap", name: "store", operations });
  const copy = (fieldPath, toFieldPath, more = {}) => ({
    type: "jsonPatch",
    toFieldPath,
    valueFrom: { fieldPath },
    ...more,
  });
  const producer = offering(DB, [
    { name: "out", outputStore: store(copy("status.host", "data.host"), copy("status.zone", "data.zone")) },
  ]);
  const consumer = taking(WEB, [{ inputStore: store(copy("data.host", "spec.host")) }]);
  const half = { ...DB, status: { host: "h" } };

  test("one that Git lacks is made once every operation is ready, and then feeds its reader", () => {
    const objects = linked(consumer, producer);
    expect([resolved(objects, "store", half).held, resolved(objects, "web", half).held]).toEqual([
      true,
      true,
    ]);
    const made = resolved(objects, "store", { ...DB, status: { host: "h", zone: "z" } });
    expect(made).toMatchObject({ held: false, manifest: { data: { host: "h", zone: "z" } } });
    expect(resolved(objects, "web", made.manifest).manifest.spec).toEqual({ host: "h" });
  });

  test("one in Git is applied as it is until then", () => {
    const { held, manifest, unsatisfied } = resolved(
      linked(producer, configMap("store", { own: "1" })),
      "store",
      half,
    );
    expect([held, manifest.data, unsatisfied.length]).toEqual([false, { own: "1" }, 2]);
  });

  function edit(text, operation) {
    const editor = taking({ ...WEB, text }, [
      { inputStore: store({ toFieldPath: "text", value: "9", ...operation }) },
    ]);
    return resolved(linked(configMap("store"), editor), "web");
  }

  test.each([
    { op: "add", toDataPath: "b.c", want: { list: [1, 2], b: { c: 9 } } },
    { op: "add", toDataPath: "list.0", want: { list: [9, 1, 2] } },
    { op: "add", toDataPath: "list.-", want: { list: [1, 2, 9] } },
    { op: "replace", toDataPath: "list[1]", want: { list: [1, 9] } },
    { op: "delete", toDataPath: "list.0", want: { list: [2] } },
    { op: "delete", toDataPath: "list", want: {} },
  ])("$op at $toDataPath edits JSON text", ({ want, ...operation }) => {
    expect(JSON.parse(edit('{"list":[1,2]}', operation).manifest.text)).toEqual(want);
  });

  test.each([
    { text: "{}", op: "replace", toDataPath: "a", cause: "it has no a to replace" },
    { text: "CANARY", op: "add", toDataPath: "a", cause: "toDataPath needs JSON text there" },
    { text: "[1]", op: "add", toDataPath: "5", cause: "the list has no place 5" },
  ])("an edit is invalid: $cause", ({ text, cause, ...operation }) => {
    expect(edit(text, operation).unsatisfied).toMatchObject([
      {
        state: "invalid",
        reason: `store store, from ConfigMap shop/store: cannot write text: ${cause}`,
        to: { fieldPaths: [`text(${operation.toDataPath})`] },
      },
    ]);
  });
});
