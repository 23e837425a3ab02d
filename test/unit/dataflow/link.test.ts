import { describe, expect, test } from "vitest";
import { inDependencyOrder } from "../../../lib/dataflow/graph.ts";
import { maskObjects } from "../../../lib/desired/objects/combine.ts";
import { input, linked, named, offering, taking, thing } from "../../support/dependencies.ts";
import { configMap, DIGEST_KEY, secret } from "../../support/fixtures.ts";

const HOST = { name: "host", fieldPath: "status.host" };
const db = (...outputs) => offering(thing("Database", "db"), outputs);
const web = (...inputs) => taking(thing("Server", "web", { spec: { size: 1 } }), inputs);
const link = (name, ...sources) =>
  taking(
    offering(configMap(name), [{ name, fieldPath: "data.out" }]),
    sources.map((source) => input(source, ["data.in"])),
  );

test.each([
  "- name: host\n  fieldPath: status.host\n  conditions: null\n",
  '[\n\t{"name": "host", "fieldPath": "status.host"}\n]',
])("declarations are YAML or JSON: %j", (text) => {
  const objects = linked(offering(thing("Database", "db"), text), web(input("host", ["spec.host"])));
  expect(named(objects, "web").inputs).toEqual([
    {
      output: "host",
      from: { apiVersion: "example.com/v1", kind: "Database", namespace: "shop", name: "db" },
      fieldPath: "status.host",
      conditions: [],
      toFieldPaths: ["spec.host"],
    },
  ]);
});

describe("the graph", () => {
  const order = (objects) => inDependencyOrder(objects).map(({ manifest }) => manifest.metadata.name);

  test("puts sources first, and leaves the rest in order", () => {
    const objects = linked(configMap("x"), link("d", "b", "c"), link("c", "a"), link("b", "a"), link("a"));
    expect(order(objects)).toEqual(["x", "a", "b", "c", "d"]);
  });

  test("may be a chain of thousands", () => {
    const chain = Array.from({ length: 5000 }, (_, i) => (i ? link(`n${i}`, `n${i - 1}`) : link("n0")));
    expect(order(linked(...chain.toReversed()))).toEqual(chain.map(({ metadata }) => metadata.name));
  });

  test.each([
    { objects: [link("a", "a")], loop: "a a" },
    { objects: [link("lead", "a"), link("a", "b"), link("b", "c"), link("c", "a")], loop: "a b c a" },
  ])("names the loop $loop", ({ objects, loop }) => {
    const names = loop.split(" ").map((name) => `ConfigMap shop/${name}`);
    expect(() => linked(...objects)).toThrow(`each waiting for the next: ${names.join(" -> ")}`);
  });
});

describe("a mistake fails the render, with its place", () => {
  const store = { apiVersion: "v1", kind: "ConfigMap", name: "store" };

  test.each([
    { cause: 'unknown operator "gt"', outputs: [{ ...HOST, conditions: [{ op: "gt" }] }] },
    { cause: 'Unrecognized key: "condition"', outputs: [{ ...HOST, condition: [] }] },
    { cause: "is not a field path", outputs: [{ name: "host", fieldPath: "status..host" }] },
    { cause: "the condition eq needs a fieldPath", outputs: [{ name: "host", conditions: [{ op: "eq" }] }] },
    { cause: 'duplicate output "host"', outputs: [HOST, HOST] },
    { cause: "driftgate.io/data-outputs", outputs: "- name: [" },
    { cause: "expected array", outputs: "name: host" },
    {
      cause: "needs value or valueFrom.fieldPath",
      outputs: [{ name: "host", outputStore: { ...store, operations: [{ toFieldPath: "data.a" }] } }],
    },
  ])("in an output: $cause", ({ outputs, cause }) => {
    const render = () => linked(offering(thing("Database", "db"), outputs));
    expect(render).toThrow(/^db.yaml:1: Database shop\/db: /);
    expect(render).toThrow(cause);
  });

  test.each([
    { cause: 'unknown output "hots"; this application has: host, up', given: input("hots") },
    { cause: "valueFrom.dataOutputName is missing", given: { toFieldPaths: ["spec.a"] } },
    { cause: "is not a field path", given: input("host", ["spec["]) },
    { cause: "spec.size is not a map", given: input("host", ["spec.size.a"]) },
    { cause: "output up has no fieldPath", given: input("up", ["spec.a"]) },
    { cause: "ConfigMap shop/store is not in this application", given: { inputStore: store } },
    ...[
      "kind",
      "metadata",
      "metadata.name",
      "metadata.namespace",
      "metadata.annotations",
      "metadata.annotations[driftgate.io/data-inputs]",
      "metadata.annotations[driftgate.io/scopes]",
      "metadata.annotations[argocd.argoproj.io/sync-options]",
    ].map((path) => ({ cause: `cannot write ${path}:`, given: input("host", [path]) })),
  ])("in an input: $cause", ({ given, cause }) => {
    const render = () => linked(db(HOST, { name: "up" }), web(given));
    expect(render).toThrow(/^web.yaml:1: Server shop\/web: /);
    expect(render).toThrow(cause);
  });

  test("two objects have an output of one name", () => {
    expect(() => linked(db(HOST), offering(configMap("twin"), [HOST]))).toThrow(
      'twin.yaml:1: ConfigMap shop/twin: duplicate output "host": db.yaml:1: Database shop/db has one',
    );
  });
});

describe("secrecy", () => {
  const conditions = [{ op: "notEq", value: "CANARY" }];
  const vault = offering(secret("vault", {}), [{ name: "vault", fieldPath: "data.password", conditions }]);

  test("follows a value through every object, but not an order alone", () => {
    const waiter = taking(link("waiter"), [input("vault")]);
    const objects = linked(link("far", "near"), link("near", "vault"), vault, waiter, link("free", "waiter"));
    const isSecret = (name) => named(objects, name).inputs[0].secret;
    expect(["near", "far", "free"].map(isSecret)).toEqual([true, true, undefined]);
  });

  test("what a Secret is compared with is not in a stored input", () => {
    const { inputs } = named(maskObjects(linked(vault, link("near", "vault")), DIGEST_KEY), "near");
    expect(inputs[0].conditions).toEqual([{ op: "notEq", fieldPath: "data.password" }]);
  });
});
