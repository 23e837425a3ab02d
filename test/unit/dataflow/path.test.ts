import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePath, pathsOverlap, readPath, writePath } from "../../../lib/base/field-path.ts";

test.each([
  ["spec.containers[0].env[1].value", ["spec", "containers", 0, "env", 1, "value"]],
  ["metadata.labels[example.com/tier]", ["metadata", "labels", "example.com/tier"]],
  ["data['a.b'].c", ["data", "a.b", "c"]],
  ['data["0"]', ["data", "0"]],
  ["data.0[-1]", ["data", "0", "-1"]],
  ["[0][1]", [0, 1]],
])("%s is read", (text, steps) => expect(parsePath(text)).toEqual(steps));

test.each([
  "",
  ".a",
  "a.",
  "a..b",
  "a.[0]",
  "a[]",
  "a[0",
  "a]",
  "a[[0]]",
  "a[0]b",
  "a[1024]",
  `a${".a".repeat(64)}`,
])("%j is refused", (text) => expect(() => parsePath(text)).toThrow("is not a field path"));

test.each(["missing", "missing.deeper[3]", "list[1]", "nothing", "nothing.deeper", "constructor"])(
  "%s is not there yet",
  (text) => expect(readPath({ list: [1], nothing: null }, parsePath(text))).toBeUndefined(),
);

test.each([
  ["text.a", "text is not a map"],
  ["list.a", "list is not a map"],
  ["map[0]", "map is not a list"],
])("%s steps into the wrong type", (text, cause) => {
  const root = { text: "a", list: [], map: {} };
  expect(() => readPath(root, parsePath(text))).toThrow(cause);
  expect(() => writePath(root, parsePath(text), 1)).toThrow(cause);
});

test("writing makes parents and pads lists", () => {
  expect(writePath({ a: [0] }, parsePath("a[2].b"), 1)).toEqual({ a: [0, null, { b: 1 }] });
});

test("__proto__ is a key like any other", () => {
  const path = parsePath("__proto__.polluted");
  expect(readPath({}, parsePath("__proto__"))).toBeUndefined();
  const written = writePath({}, path, true);
  expect(JSON.stringify(written)).toBe('{"__proto__":{"polluted":true}}');
  expect(readPath(written, path)).toBe(true);
  expect({}.polluted).toBeUndefined();
});

const SEEDED = { seed: 7, numRuns: 500 };
const key = fc.oneof(fc.stringMatching(/^[\w./ -]{1,5}$/), fc.constantFrom("__proto__", "a", "b"));
const steps = fc
  .tuple(key, fc.array(fc.oneof(key, fc.nat(4)), { maxLength: 5 }))
  .map(([first, rest]) => [first, ...rest]);

test("any path can be spelt", () => {
  const spell = (step, index) =>
    typeof step === "number" ? `[${step}]` : step.includes(".") ? `['${step}']` : index ? `.${step}` : step;
  fc.assert(
    fc.property(steps, (path) => void expect(parsePath(path.map(spell).join(""))).toEqual(path)),
    SEEDED,
  );
});

test("a write is read back, and changes neither its argument nor what lies beside it", () => {
  fc.assert(
    fc.property(steps, steps, fc.nat(5), (first, tail, shared) => {
      const second = [...first.slice(0, shared), ...tail];
      const fork = first.findIndex((step, index) => step !== second[index]);
      fc.pre(!pathsOverlap(first, second) && typeof first[fork] === typeof second[fork]);
      const one = writePath({}, first, "one");
      const text = JSON.stringify(one);
      const two = writePath(one, second, "two");
      expect([readPath(two, first), readPath(two, second), JSON.stringify(one)]).toEqual([
        "one",
        "two",
        text,
      ]);
    }),
    SEEDED,
  );
});
