import { expect, test } from "vitest";
import { readEntries } from "../../../lib/apply/merge/managers.ts";
import { schemaChanges } from "../../../lib/apply/merge/schema-change.ts";
import { describeSchemaChange } from "../../../lib/apply/merge/schema-warning.ts";
import { createCatalog, customKind } from "../../../lib/kube/catalog.ts";
import { schemaInDocument } from "../../../lib/kube/openapi-document.ts";
import { predict } from "../../support/merge.ts";
import { cactus, cactusCrd, FIELDS } from "../../support/schemas.ts";

const schemaOf = (field) => createCatalog([cactusCrd(field)])(cactus(null)).schema;
const HTTP = { name: "http", port: 80 };

/** `old` is applied under the first schema and `since` under the second, by manager. */
function changesAfter({ from, to, old, since = {} }) {
  let live;
  for (const [field, applies] of [
    [from, old],
    [to, since],
  ]) {
    for (const [manager, x] of Object.entries(applies))
      live = predict({ crd: cactusCrd(FIELDS[field]), live, config: cactus(x), manager }).object;
  }
  const [before, after] = [schemaOf(FIELDS[from]), schemaOf(FIELDS[to])];
  return schemaChanges({ before, after, object: live, entries: readEntries(live).entries });
}

test.each([
  {
    name: "a map that becomes granular strands its keys",
    from: "atomicMap",
    to: "map",
    old: { one: { a: "1", b: "2" } },
    want: { kind: "granular", managers: ["one"], stranded: ["f:a", "f:b"] },
  },
  {
    name: "a list that becomes a set strands its items",
    from: "list",
    to: "set",
    old: { one: ["a"] },
    want: { kind: "granular", managers: ["one"], stranded: ['v:"a"'] },
  },
  {
    name: "what another wrote since is not stranded",
    from: "list",
    to: "set",
    old: { one: ["a"] },
    since: { two: ["b"] },
    want: { kind: "granular", managers: ["one"], stranded: ['v:"a"'] },
  },
  {
    name: "applying once more repairs it",
    from: "list",
    to: "set",
    old: { one: ["a"] },
    since: { one: ["a"] },
  },
  {
    name: "a null set does not own what is put in it",
    from: "set",
    to: "set",
    old: { one: null, two: ["a", "b"] },
  },
  {
    name: "nor does a null from before the change",
    from: "list",
    to: "set",
    old: { one: null },
    since: { two: ["a"] },
  },
  { name: "nor an empty map", from: "atomicMap", to: "map", old: { one: {} }, since: { two: { a: "1" } } },
  {
    name: "owners of parts become co-owners",
    from: "map",
    to: "atomicMap",
    old: { one: { a: "1" }, two: { b: "2" } },
    want: { kind: "atomic", managers: ["one", "two"], containerOnly: [] },
  },
  {
    name: "the owner of an empty map is not counted among them",
    from: "map",
    to: "atomicMap",
    old: { one: {}, two: { b: "2" } },
    want: { kind: "atomic", managers: ["two"], containerOnly: ["one"] },
  },
  { name: "a sole owner loses nothing", from: "set", to: "list", old: { one: ["a"] } },
  {
    name: "an open object gets no co-owners",
    from: "open",
    to: "atomicOpen",
    old: { one: { a: 1 }, two: { b: 2 } },
    want: { kind: "atomic-open", managers: ["one", "two"], containerOnly: [] },
  },
  {
    name: "new keys strand the items",
    from: "byName",
    to: "byPort",
    old: { one: [HTTP] },
    want: { kind: "rekeyed", managers: ["one"], stranded: ['k:{"name":"http"}'] },
  },
  {
    name: "until they are applied again",
    from: "byName",
    to: "byPort",
    old: { one: [HTTP] },
    since: { one: [HTTP] },
  },
])("$name", ({ want, ...steps }) => {
  expect(changesAfter(steps)).toEqual(want ? [{ path: ["f:spec", "f:x"], ...want }] : []);
});

test.each([
  {
    from: "list",
    to: "set",
    x: [..."abcdefg"],
    want: /^spec.x changed from atomic .*\[="e"\] and 2 more.*unchanged config/,
  },
  { from: "map", to: "atomicMap", x: { a: "1" }, want: /held by any managers of its parts.*one manager/ },
  { from: "open", to: "atomicOpen", x: { a: 1 }, want: /without a conflict/ },
  { from: "byName", to: "byPort", x: [HTTP], want: /new list keys, which strands \[name="http"\]/ },
  { from: "atomicMap", to: "map", x: {} },
  { from: "list", to: "set", x: null },
])("from a config alone: $from to $to of $x", ({ from, to, x, want }) => {
  const changes = schemaChanges({
    before: schemaOf(FIELDS[from]),
    after: schemaOf(FIELDS[to]),
    object: cactus(x),
  });
  expect(changes.map(describeSchemaChange)).toEqual(want ? [expect.stringMatching(want)] : []);
});

test("a change is found inside the items of a keyed list", () => {
  const holding = (tags) =>
    schemaOf({ ...FIELDS.byName, items: { properties: { name: { type: "string" }, tags } } });
  const object = cactus([{ name: "a", tags: ["t"] }]);
  expect(schemaChanges({ before: holding(FIELDS.list), after: holding(FIELDS.set), object })).toMatchObject([
    { kind: "granular", path: ["f:spec", "f:x", 'k:{"name":"a"}', "f:tags"] },
  ]);
});

test("an extension server's named types are written out, and a recursive one ends open", () => {
  const to = (name) => ({ $ref: `#/components/schemas/${name}` });
  const schemas = {
    Cactus: {
      "x-kubernetes-group-version-kind": [{ group: "example.test", version: "v1", kind: "Cactus" }],
      properties: { spec: { allOf: [to("Arm")], "x-kubernetes-map-type": "atomic" } },
    },
    Arm: {
      properties: {
        size: to("io.k8s.apimachinery.pkg.api.resource.Quantity"),
        arms: { type: "array", items: to("Arm") },
      },
    },
  };
  const { schema } = customKind({}, schemaInDocument({ components: { schemas } }, cactus(null)));
  expect(schema.fields.spec).toEqual({
    atomic: true,
    fields: { size: { type: "quantity" }, arms: { items: { open: true, preserve: true } } },
  });
});
