import { describe, expect, test } from "vitest";
import { differences } from "../../../lib/apply/difference/difference.ts";
import { awaitedBy, isUnknown, unknown } from "../../../lib/apply/difference/unknown.ts";
import { refusalOf, strongest } from "../../../lib/apply/immutability/rules.ts";
import { refusedTransitions } from "../../../lib/apply/immutability/transitions.ts";
import { parseJson, stringifyJson } from "../../../lib/base/json.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { asStored } from "../../../lib/kube/normalise/stored.ts";
import { readFirstDocument } from "../../../lib/kube/yaml/documents.ts";
import { diffOne } from "../../support/diff.ts";

const WAITS = "Database shop/orders is ready";
const LATER = unknown(WAITS);

const verdictOf = (found, forces) => strongest(forces)?.action ?? (found.length > 0 ? "update" : "same");

describe("each container, with an immutable parent or child", () => {
  // Every container holds one item, with an immutable `child` and a mutable `other`.
  const item = (child, other) => ({ name: "a", child, other });
  const CONTAINERS = {
    "atomic list": { of: (value) => [value], schema: (items) => ({ items }), step: "*" },
    set: { of: (value) => [value], schema: (items) => ({ items, set: true }), step: "*" },
    "keyed list": { of: (value) => [value], schema: (items) => ({ items, keys: ["name"] }), step: "*" },
    map: { of: (value) => ({ a: value }), schema: (values) => ({ values }), step: "a" },
  };
  const STATES = {
    absent: () => ({}),
    null: () => ({ field: null }),
    known: (of) => ({ field: of(item("1", "1")) }),
    "another child": (of) => ({ field: of(item("2", "1")) }),
    "another sibling": (of) => ({ field: of(item("1", "2")) }),
    unknown: () => ({ field: LATER }),
    "an unknown child": (of) => ({ field: of(item(LATER, "1")) }),
    "an unknown sibling": (of) => ({ field: of(item("1", LATER)) }),
  };
  const [S, U, R, M] = ["same", "update", "replace", "may-replace"];

  // Old, new, then the verdicts: the table with the parent and with the child, and a CRD with each.
  const ROWS = [
    ["absent", "absent", S, S, S, S],
    ["absent", "null", R, U, U, U],
    ["absent", "known", R, R, U, U],
    ["absent", "unknown", M, M, U, U],
    ["null", "absent", R, U, U, U],
    ["null", "null", S, S, S, S],
    ["null", "known", R, R, U, U],
    ["null", "unknown", M, M, U, U],
    ["known", "absent", R, R, U, U],
    ["known", "null", R, R, U, U],
    ["known", "known", S, S, S, S],
    ["known", "another child", R, R, R, R],
    ["known", "another sibling", R, U, R, U],
    ["known", "unknown", M, M, M, M],
    ["known", "an unknown child", M, M, M, M],
    ["known", "an unknown sibling", M, U, M, U],
  ];
  // A set's member has no identity but its whole value.
  const IN_A_SET = { "another sibling": R, "an unknown sibling": M };

  const rows = Object.keys(CONTAINERS).flatMap((container) => ROWS.map((row) => [container, ...row]));
  test.each(rows)("%s, %s to %s", async (container, from, to, parent, child, crdParent, crdChild) => {
    const { of, schema, step } = CONTAINERS[container];
    const update = { before: STATES[from](of), after: STATES[to](of) };
    const transitions = [{ rule: "self == oldSelf" }];
    const rootOf = (onParent, onChild) => ({
      fields: { field: { ...schema({ fields: { child: onChild } }), ...onParent } },
    });

    const found = differences(update.before, update.after, rootOf({}, {}));
    const byTable = (path) =>
      verdictOf(
        found,
        found.map((difference) => refusalOf(difference, [{ paths: [path] }], update)),
      );
    const byCrd = async (root) =>
      verdictOf(found, [...(await refusedTransitions(update, root, found)).values()]);

    expect(byTable("field")).toBe(parent);
    expect(byTable(`field.${step}.child`)).toBe((container === "set" && IN_A_SET[to]) || child);
    expect(await byCrd(rootOf({ transitions }, {}))).toBe(crdParent);
    // The server takes no CRD with such a rule in the items of other lists.
    if (container === "keyed list" || container === "map")
      expect(await byCrd(rootOf({}, { transitions }))).toBe(crdChild);
  });
});

describe("an unknown", () => {
  const job = (container, spec = {}) => ({
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "a" },
    spec: {
      template: {
        spec: { restartPolicy: "Never", containers: [{ name: "app", image: "app:1", ...container }] },
      },
      ...spec,
    },
  });

  test("names what it waits for, and no file can hold one", () => {
    expect(awaitedBy({ a: [LATER, unknown("b", WAITS)] })).toEqual([WAITS, "b"]);
    const text = stringifyJson({ a: LATER });
    expect(isUnknown(parseJson(text).a)).toBe(false);
    expect(isUnknown(readFirstDocument(`a: ${LATER}`, "a.yaml").a)).toBe(false);
  });

  test("is not normalised", () => {
    const manifest = job({ resources: { limits: { cpu: LATER } }, env: LATER }, { backoffLimit: LATER });
    expect(asStored(manifest, createCatalog([])(manifest))).toMatchObject(manifest);
  });

  test.each([
    {
      name: "in a mutable field",
      next: job({}, { parallelism: LATER }),
      action: "update",
      path: "parallelism",
    },
    { name: "below an immutable one", next: job({ image: LATER }), action: "may-replace", path: "image" },
    { name: "above one", next: { ...job({}), spec: LATER }, action: "may-replace", path: "spec" },
    { name: "in a key", next: job({ name: LATER }), action: "may-replace", path: "containers" },
    {
      name: "beside a known change",
      next: job({ image: LATER }, { completions: 2 }),
      action: "replace",
      path: "image",
    },
  ])("$name gives $action", async ({ next, action, path }) => {
    const resource = await diffOne(job({}), next);
    const open = resource.changes.filter(({ waitsFor }) => waitsFor);
    expect([
      resource.action,
      open.map(({ steps, waitsFor, new: value }) => [steps.at(-1), waitsFor, value]),
    ]).toEqual([action, [[path, [WAITS], undefined]]]);
  });

  test("inside a new value is put in words", async () => {
    const { changes } = await diffOne(undefined, job({ image: LATER }));
    expect(JSON.stringify(changes)).toContain(`"image":"(known once ${WAITS})"`);
  });
});

describe("a transition rule", () => {
  async function forces(rule, before, after) {
    const schema = { transitions: [{ rule }] };
    const refused = await refusedTransitions({ before, after }, schema, differences(before, after, schema));
    return [...refused].map(([{ steps }, { action }]) => `${action} ${steps[0]}`);
  }

  test("marks only the fields that it reads", async () => {
    expect(await forces("self.a >= oldSelf.a", { a: 2, b: 1 }, { a: 1, b: LATER })).toEqual(["replace a"]);
    expect(await forces("self.a >= oldSelf.a", { a: 2, b: 1 }, { a: LATER, b: 2 })).toEqual([
      "may-replace a",
    ]);
  });

  test("that cannot be evaluated is a doubt, over a changed value only", async () => {
    const rule = "calver(self.a).isGreaterThan(calver(oldSelf.a))";
    expect(await forces(rule, { a: "1.0.0" }, { a: "2.0.0" })).toEqual(["may-replace a"]);
    expect(await forces(rule, { a: "1.0.0" }, { a: "1.0.0", b: 1 })).toEqual([]);
  });

  const nested = (depth, inner) => `${"self.list.all(x, ".repeat(depth)}${inner}${")".repeat(depth)}`;
  test.each([
    ["nested loops", nested(6, "self.a != oldSelf.a")],
    ["text that doubles", `[self.text]${".map(x, x + x)".repeat(60)}.size() > oldSelf.a`],
    ["lists that double", `[self.list]${".map(x, [x, x])".repeat(60)}.exists(x, x == x && oldSelf.a == 1)`],
    ["a huge pattern", nested(1, `!self.text.matches('(a?){1000}b') && oldSelf.a == 1`)],
    ["a great length", `${"true && ".repeat(15_000)}self.a == oldSelf.a`],
    ["brackets left open", `${"[(".repeat(1500)}self.a == oldSelf.a`],
  ])("with %s is given up", async (_, rule) => {
    const rest = { list: Array.from({ length: 200 }, (_, i) => i), text: "a".repeat(1000) };
    expect(await forces(rule, { a: 1, ...rest }, { a: 2, ...rest })).toEqual(["may-replace a"]);
  });
});
