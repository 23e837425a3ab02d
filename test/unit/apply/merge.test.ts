import { expect, test } from "vitest";
import { formatPath } from "../../../lib/base/field-path.ts";
import { predict, widgetCrd } from "../../support/merge.ts";

const SET = { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" };
const crd = widgetCrd("example.test", {
  set: SET,
  objects: { ...SET, items: { type: "object", "x-kubernetes-map-type": "atomic" } },
  count: { type: "integer" },
  map: { type: "object", additionalProperties: { type: "string" } },
});
const widget = (fields, metadata = {}) => ({
  apiVersion: "example.test/v1",
  kind: "Widget",
  metadata: { name: "w", ...metadata },
  ...fields,
});
const write = (manager, fields, live, more = {}) =>
  predict({ crd, manager, config: widget(fields), live, ...more });

test("the config's order wins, and others' items stay near their places", () => {
  const live = write("one", { set: ["a", "b", "c"] }).object;
  expect(write("two", { set: ["x", "c", "y", "a"] }, live).object.set).toEqual(["b", "x", "c", "y", "a"]);
});

test("__proto__ is an ordinary key", () => {
  const map = (text) => JSON.parse(`{"__proto__":"${text}","constructor":"c"}`);
  const live = write("one", { map: map("a") }).object;
  expect(JSON.stringify(live.map)).toBe(JSON.stringify(map("a")));
  expect(write("two", { map: map("b") }, live).conflicts).toMatchObject([
    { manager: "one", path: ".map.__proto__" },
  ]);
  expect(Object.keys(write("one", { map: { constructor: "c" } }, live).object.map)).toEqual(["constructor"]);
});

test("an int64 stays exact", () => {
  const live = write("one", { count: 2n ** 62n }).object;
  expect(write("two", { count: 2n ** 62n + 1n }, live).kind).toBe("conflict");
});

test("an apply moves its time only when it changes the object", () => {
  const live = write("one", { count: 1 }, undefined, { time: "first" }).object;
  const timeAfter = (count) =>
    write("one", { count }, live, { time: "second" }).object.metadata.managedFields[0].time;
  expect([timeAfter(1), timeAfter(2)]).toEqual(["first", "second"]);
});

test("without a schema lists are atomic, and the result says so", () => {
  const live = write("one", { set: ["a"] }).object;
  expect(write("two", { set: ["b"] }, live)).toMatchObject({ kind: "merged", schema: "crd" });
  expect(write("two", { set: ["b"] }, live, { crd: null })).toMatchObject({
    kind: "conflict",
    schema: "none",
  });
});

test("a conflict is found before a fault that only validation sees", () => {
  const live = write("one", { count: 1 }).object;
  expect(write("two", { count: 1.5 }, live).kind).toBe("conflict");
  expect(write("two", { count: 1.5 }, live, { force: true }).kind).toBe("invalid");
});

test("a null status can be applied to /status where there is none", () => {
  const withStatus = widgetCrd(
    "example.test",
    { status: { type: "object" } },
    { subresources: { status: {} } },
  );
  const result = write("one", { status: null }, widget({}), { crd: withStatus, subresource: "status" });
  expect(result.kind).toBe("merged");
  expect(result.object).not.toHaveProperty("status");
});

test("an Update with a set of objects leaves the object untracked", () => {
  const { object } = write("one", { objects: [{}] }, undefined, { op: "update" });
  expect(object).toEqual(widget({ objects: [{}] }));
});

test("a new built-in's ever-present parents are not claimed, and its defaults are", () => {
  const spec = { template: { spec: { containers: [{ name: "web" }] } } };
  const config = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec };
  const [{ fieldsV1 }] = predict({ op: "update", manager: "one", config }).object.metadata.managedFields;
  const template = fieldsV1["f:spec"]["f:template"];
  const podSpec = template["f:spec"];
  expect([fieldsV1["f:spec"], template, podSpec].map((parent) => "." in parent)).toEqual([
    false,
    false,
    false,
  ]);
  expect(podSpec["f:containers"]['k:{"name":"web"}']).toMatchObject({ ".": {}, "f:imagePullPolicy": {} });
});

test.each([
  {
    config: widget({ count: "1", extra: 1 }),
    want: ["count must be an integer", "extra is not in the schema"],
  },
  { config: widget({ set: ["a", "a"] }), want: ["set[1] repeats an earlier item's identity"] },
  { config: widget({ objects: [{}] }), want: ["objects[0] is in a set, which can only merge scalars"] },
  { config: widget({ count: null }), want: ["count would be null, and is not nullable"] },
  { config: widget({}, { managedFields: [] }), want: ["metadata.managedFields cannot be applied"] },
  {
    config: widget({}),
    live: widget({}, { name: "other" }),
    want: ["metadata.name differs from the live object's"],
  },
])("refuses: $want", ({ want, ...step }) => {
  const { problems } = predict({ crd, manager: "one", ...step });
  expect(problems.map(({ path, cause }) => `${formatPath(path)} ${cause}`)).toEqual(want);
});
