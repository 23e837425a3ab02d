import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, equal, parseJson, stringifyJson } from "../../../lib/base/json.ts";
import { applyMergePatch, deletionsBetween, withDeletions } from "../../../lib/base/merge-patch.ts";

const int64 = fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n - 1n }).chain((n) => fc.constantFrom(n, -n));
const key = fc.constantFrom("a", "b", "__proto__", "constructor", "12345678901234567890");
const objectOf = (values) => fc.array(fc.tuple(key, values), { maxLength: 4 }).map(Object.fromEntries);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      int64,
      int64.map((n) => `": ${n}\\`),
      fc.integer(),
      fc.boolean(),
      fc.constant(1.2345678901234567),
    ),
    fc.array(tie("json"), { maxLength: 3 }),
    objectOf(tie("json")),
  ),
}));

test("every value survives a round trip, int64 and awkward keys included", () => {
  fc.assert(
    fc.property(
      json,
      (value) =>
        equal(parseJson(stringifyJson(value)), value) && equal(parseJson(canonicalJson(value)), value),
    ),
  );
});

test("equal tells near misses apart", () => {
  expect(equal({ a: 1 }, { a: 1, b: 2 })).toBe(false);
  expect(equal([1], ["1"])).toBe(false);
  expect(equal(9007199254740993n, 9007199254740992n)).toBe(false);
  expect(equal(parseJson('{"__proto__":{}}'), { a: {} })).toBe(false);
});

test("canonical JSON ignores the order of keys", () => {
  expect(canonicalJson({ b: [{ d: 1, c: 2 }], a: null })).toBe('{"a":null,"b":[{"c":2,"d":1}]}');
});

test("a value with its deletions is a merge patch from the old value to it", () => {
  fc.assert(
    fc.property(objectOf(json), objectOf(json), (before, after) =>
      equal(applyMergePatch(before, withDeletions(after, deletionsBetween(before, after))), after),
    ),
  );
});
