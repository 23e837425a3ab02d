import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { differences } from "../../../lib/apply/difference/difference.ts";
import { unknown } from "../../../lib/apply/difference/unknown.ts";
import { valueAt } from "../../../lib/base/field-path.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { diffObjects } from "../../../lib/plan/objects/diff-objects.ts";
import { withIgnoredKept } from "../../../lib/plan/sync/ignored.ts";
import { rendered } from "../../support/diff.ts";
import { runs } from "../../support/fuzz.ts";
import { manifest, readDiff } from "../../support/read-diff.ts";

const custom = (spec) => manifest("Thing", { spec }, "example.test/v1");
const listDiff = (old, next) => readDiff(custom({ l: old }), custom({ l: next }));
const alert = (name, more = {}) => ({
  alert: name,
  expr: `rate(${name}_total[5m]) > 1`,
  for: "5m",
  labels: { severity: "page" },
  ...more,
});
const rule = (resources, verbs = ["get", "list"]) => ({ apiGroups: [""], resources, verbs });
const [A, B, C] = ["A", "B", "C"].map((name) => alert(name));
const headings = (shown) =>
  shown.filter((line) => line.includes("spec.")).map((line) => line.replace(/^([+-] \S.*?\]):.*/, "$1"));

describe("the items of an atomic list", () => {
  test.each([
    ["an insertion", [A, B], [C, A, B], ['+ spec.l[0 alert="C"]']],
    ["a removal", [A, B, C], [A, C], ['- spec.l[1 alert="B"]']],
    [
      "an insertion before an edit",
      [A, B],
      [C, alert("A", { for: "9m" }), B],
      ['+ spec.l[0 alert="C"]', 'spec.l[1 alert="A"].for: "5m" -> "9m"'],
    ],
    [
      "a removal and an addition that keep the length",
      [A, B],
      [B, C],
      ['- spec.l[0 alert="A"]', '+ spec.l[1 alert="C"]'],
    ],
    [
      "another item in the same place",
      [A, B],
      [A, alert("DiskFull")],
      ['- spec.l[1 alert="B"]', '+ spec.l[1 alert="DiskFull"]'],
    ],
    [
      "a renaming",
      [A, B],
      [C, { ...A, alert: "Z" }, B],
      ['+ spec.l[0 alert="C"]', 'spec.l[1 alert="Z"].alert: "A" -> "Z"'],
    ],
    ["a move", [A, B, C], [C, A, B], ['spec.l[0 alert="C"] (moved from index 2)']],
    [
      "a move with an edit",
      [A, B, C],
      [alert("C", { for: "9m" }), A, B],
      ['spec.l[0 alert="C"] (moved from index 2)', 'spec.l[0 alert="C"].for: "5m" -> "9m"'],
    ],
    ["one more of an equal item", [A, A], [A, A, A], ['+ spec.l[2 alert="A"]']],
    [
      "edits of two items with one name",
      [A, alert("A", { labels: { severity: "mail" } })],
      [B, alert("A", { for: "1m" }), alert("A", { for: "2m", labels: { severity: "mail" } })],
      [
        '+ spec.l[0 alert="B"]',
        'spec.l[1 alert="A"].for: "5m" -> "1m"',
        'spec.l[2 alert="A"].for: "5m" -> "2m"',
      ],
    ],
    [
      "an insertion and an edit among a role's rules",
      [rule(["pods"]), rule(["services"])],
      [rule(["secrets"]), rule(["pods"], ["get", "list", "watch"]), rule(["services"])],
      ['+ spec.l[0 resources=["secrets"]]', '+ spec.l[1 resources=["pods"]].verbs[2]'],
    ],
    [
      "items with no name",
      [{ a: 1, b: 2, c: 3 }],
      [
        { x: 1, y: 2 },
        { a: 1, b: 2, c: 4 },
      ],
      ["+ spec.l[0]", "spec.l[1].c: 3 -> 4"],
    ],
    [
      "an argument before an edited one",
      ["--port=80", "-v"],
      ["--tls", "--port=81", "-v"],
      ["+ spec.l[0]", 'spec.l[1]: "--port=80" -> "--port=81"'],
    ],
    ["a scalar that moves", ["a", "b", "c"], ["c", "a", "b"], ['spec.l[0]: "c" (moved from index 2)']],
  ])("%s", async (_, old, next, want) => {
    expect(headings((await listDiff(old, next)).shown)).toEqual(want);
  });

  test("have the paths of both manifests when lists inside lists shift", async () => {
    const { changes, shown } = await listDiff(
      [{ name: "api", rules: [A, B] }],
      [
        { name: "db", rules: [C] },
        { name: "api", rules: [C, A, alert("B", { for: "9m" })] },
      ],
    );
    expect(changes.at(-1)).toMatchObject({
      path: "spec.l[1].rules[2].for",
      steps: ["spec", "l", 1, "rules", 2, "for"],
      oldSteps: ["spec", "l", 0, "rules", 1, "for"],
      oldIndex: 1,
      newIndex: 2,
    });
    expect(shown.at(-1)).toBe('spec.l[1 name="api"].rules[2 alert="B"].for: "5m" -> "9m"');
  });

  test.each([
    ["names", (i, n) => ({ name: `item-${i}`, n })],
    ["no names", (i, n) => ({ a: `first-${i}`, b: `second-${i}`, n })],
    ["words", (i, n) => `--option-${i}=${n}`],
  ])("with %s stay aligned when thousands are edited", (_, item) => {
    const list = (n) => Array.from({ length: 3000 }, (_, i) => item(i, n));
    const found = differences(list("x"), [item("new", "z"), ...list("y")], {});
    expect(found.filter(({ type }) => type !== "change")).toMatchObject([{ type: "add", newIndex: 0 }]);
    expect(found).toHaveLength(3001);
  });

  test("pair by place if unknowns could make the lists equal", () => {
    const found = differences([{ name: "a" }, { name: "b" }], [unknown("x"), { name: unknown("y") }], {});
    expect(found.map(({ type }) => type)).toEqual(["change", "change"]);
  });
});

test("the listed changes make the new value of the old one", () => {
  const scalar = fc.constantFrom("a", "b", "a b", 1, 2, true);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3, depthSize: "xlarge" },
      scalar,
      fc.array(tie("value"), { maxLength: 6 }),
      fc.dictionary(fc.constantFrom("name", "x", "y"), tie("value")),
    ),
  }));
  const lists = fc.array(value, { minLength: 1, maxLength: 6 }).chain((pool) => {
    const list = fc.array(fc.oneof(fc.constantFrom(...pool), value), { maxLength: 8 });
    return fc.tuple(list, list);
  });

  /** Uses nothing of the new value but what the changes hold. */
  function applied(old, changes, depth) {
    const here = changes.find(({ steps, isMove }) => steps.length === depth && !isMove);
    if (here) return here.next;
    const below = changes.filter(({ steps }) => steps.length > depth);
    if (below.length === 0) return old;
    const at = (step, among = below) => among.filter(({ steps }) => steps[depth] === step);
    if (!Array.isArray(old)) {
      const keys = new Set([...Object.keys(old), ...below.map(({ steps }) => steps[depth])]);
      const entries = [...keys].map((key) => [key, applied(old[key], at(key), depth + 1)]);
      return Object.fromEntries(entries.filter(([, child]) => child !== undefined));
    }
    const ofItems = (type) => below.filter((each) => each.steps.length === depth + 1 && each.type === type);
    const gone = new Set([...ofItems("remove"), ...ofItems("reorder")].map(({ oldIndex }) => oldIndex));
    const items = old.filter((_, index) => !gone.has(index));
    for (const { oldIndex, newIndex } of [...ofItems("add"), ...ofItems("reorder")].sort(
      (a, b) => a.newIndex - b.newIndex,
    ))
      items.splice(newIndex, 0, old[oldIndex]);
    const staying = below.filter((each) => !ofItems("remove").includes(each));
    return items.map((item, index) => applied(item, at(index, staying), depth + 1));
  }

  fc.assert(
    fc.property(lists, ([old, next]) => {
      const found = differences(old, next, {});
      expect(applied(old, found, 0)).toEqual(next);
      for (const change of found) {
        if (change.type !== "add") expect(valueAt(old, change.oldSteps ?? change.steps)).toEqual(change.old);
        if (change.type !== "remove") expect(valueAt(next, change.steps)).toEqual(change.next);
      }
    }),
    runs(5),
  );
});

describe("a move", () => {
  const tolerations = (...keys) => keys.map((key) => ({ key, operator: "Exists" }));
  const pod = (keys) => ({
    restartPolicy: "Never",
    containers: [{ name: "a", image: "a:1" }],
    tolerations: tolerations(...keys),
  });
  const job = (keys) => manifest("Job", { spec: { template: { spec: pod(keys) } } }, "batch/v1");

  test("replaces a Job, and not a Pod, whose tolerations may have any order", async () => {
    expect((await readDiff(job("ab"), job("ba"))).resource).toMatchObject({
      action: "replace",
      changes: [{ type: "reorder", forces: {} }],
    });
    const [old, next] = ["ab", "ba"].map((keys) => manifest("Pod", { spec: pod(keys) }));
    expect((await readDiff(old, next)).resource.action).toBe("update");
  });

  test("breaks a CRD's rule that the list stays equal", async () => {
    const l = {
      type: "array",
      items: { type: "string" },
      "x-kubernetes-validations": [{ rule: "self == oldSelf" }],
    };
    const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties: { l } } } };
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "things.example.test" },
      spec: {
        group: "example.test",
        scope: "Namespaced",
        names: { kind: "Thing", plural: "things" },
        versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    };
    const { resource } = await readDiff(custom({ l: ["a", "b", "c"] }), custom({ l: ["c", "a", "b"] }), [
      crd,
    ]);
    expect(resource).toMatchObject({ action: "replace", changes: [{ type: "reorder" }] });
  });
});

describe("a secret stays hidden", () => {
  const secret = (stringData) => manifest("Secret", { stringData });
  const hidden = async (old, next, stringData) =>
    (await readDiff([custom({ l: old }), secret(stringData)], [custom({ l: next }), secret(stringData)]))
      .json;

  test("in the old version of a text whose item has shifted", async () => {
    const file = (text) => ({ name: "f", parts: [{ name: "p", text: `one\n${text}\nthree\n` }] });
    const json = await hidden([file("swordfish")], [{ name: "new" }, file("two")], { motto: "swordfish" });
    expect(json).not.toContain("swordfish");
  });

  test("where it names an item", async () => {
    const json = await hidden([{ key: "CANARY-1234", n: 1 }], [{ key: "CANARY-1234", n: 2 }], {
      token: "CANARY-1234",
    });
    expect(json).not.toContain("CANARY");
    expect(json).toContain('"old":1,"new":2');
  });

  test("with the value that it replaces, where its whole item is replaced", async () => {
    const json = await hidden([{ name: "a", value: "CANARY-old" }], [{ name: "b", value: "CANARY-1234" }], {
      token: "CANARY-1234",
    });
    expect(json).not.toContain("CANARY");
  });

  test("by the name of its item, though no Secret holds it", async () => {
    const { shown } = await listDiff(
      [{ name: "DB_PASSWORD", value: "one" }],
      [{ name: "DB_PASSWORD", value: "two" }],
    );
    expect(shown).toEqual(['spec.l[0 name="DB_PASSWORD"].value: (secret, changed)']);
  });

  test("where an ignored item before it is left out", async () => {
    const [old] = rendered(custom({}));
    const [next] = rendered(custom({ l: ["ignored", "swordfish"] }), secret({ motto: "swordfish" }));
    const kept = withIgnoredKept(next, old, (object) => (object === next ? [["spec", "l", "0"]] : []));
    const [{ changes }] = await diffObjects([old], [kept], { kindOf: createCatalog([]) });
    expect(changes).toMatchObject([{ new: ["(secret)"] }]);
  });
});
