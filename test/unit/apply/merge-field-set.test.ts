import fc from "fast-check";
import { expect, test } from "vitest";
import {
  difference,
  encodeStep,
  fromFieldsV1,
  fromPaths,
  intersection,
  isEmpty,
  pathsOf,
  serverPath,
  toFieldsV1,
  union,
  withoutSubtrees,
} from "../../../lib/apply/merge/field-set.ts";
import { parseJson, stringifyJson } from "../../../lib/base/json.ts";
import { runs } from "../../support/fuzz.ts";

const SETTINGS = runs(2);
const pathsFrom = (step) => fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { maxLength: 10 });
// Few steps, so that two sets often overlap.
const paths = pathsFrom(fc.constantFrom("f:a", "f:b", 'k:{"name":"a"}'));
const holds = (list, path) => list.some((other) => other.join() === path.join());
const covers = (list, path) => list.some((root) => root.every((step, i) => step === path[i]));

test.each([
  { operation: union, keeps: (a, b, path) => holds(a, path) || holds(b, path) },
  { operation: intersection, keeps: (a, b, path) => holds(a, path) && holds(b, path) },
  { operation: difference, keeps: (a, b, path) => holds(a, path) && !holds(b, path) },
  { operation: withoutSubtrees, keeps: (a, b, path) => holds(a, path) && !covers(b, path) },
])("$operation.name does to trees what it does to lists of paths", ({ operation, keeps }) => {
  fc.assert(
    fc.property(paths, paths, (a, b) => {
      const [left, right] = [fromPaths(a), fromPaths(b)];
      const expected = [...a, ...b].filter((path) => keeps(a, b, path));
      const result = operation(left, right);
      expect(pathsOf(result).map(String).sort()).toEqual([...new Set(expected.map(String))].sort());
      expect(result).toEqual(fromPaths(expected));
      expect(isEmpty(result)).toBe(expected.length === 0);
      expect([left, right]).toEqual([fromPaths(a), fromPaths(b)]);
    }),
    SETTINGS,
  );
});

test("a set survives FieldsV1, whatever its steps hold", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(".", "__proto__", "<&>\u2028", '\\"e-7'),
  );
  const scalar = fc.oneof(
    text,
    fc.boolean(),
    fc.integer(),
    fc.constantFrom(1e-7, 1.5e-10, 1e21, 2n ** 62n + 1n),
  );
  const step = fc.oneof(
    text,
    fc.record({ member: scalar }),
    fc.record({ key: fc.dictionary(text, scalar, { maxKeys: 2 }) }),
  );
  fc.assert(
    fc.property(pathsFrom(step.map(encodeStep)), paths, (wild, nested) => {
      const set = fromPaths([...wild, ...nested]);
      expect(fromFieldsV1(parseJson(stringifyJson(toFieldsV1(set))))).toEqual(set);
    }),
    SETTINGS,
  );
});

test("steps are spelt as the server spells them", () => {
  const set = fromPaths([["f:<"], ["f:<", 'v:"<é e-7"'], ["f:<", "v:1e-7"]]);
  expect(toFieldsV1(set)).toEqual({ "f:<": { ".": {}, 'v:"\\u003cé e-7"': {}, "v:1e-07": {} } });
  expect(fromFieldsV1({ 'k:{"b": 1, "a": 2}': {} })).toEqual(fromPaths([['k:{"a":2,"b":1}']]));
  expect(serverPath(["f:a.b", 'k:{"port":80,"protocol":"TCP"}', "f:c", 'v:"d"'])).toBe(
    '.a.b[port=80,protocol="TCP"].c[="d"]',
  );
});

test.each([{ "f:a": 1 }, { "k:{": {} }, { "k:1": {} }, { name: {} }])("%j is not FieldsV1", (value) => {
  expect(fromFieldsV1(value)).toBeUndefined();
});
