import { expect, test } from "vitest";
import { rendererFor } from "../../../lib/argo/appset/expand.ts";
import { topNodes } from "../../../lib/argo/appset/nodes.ts";
import { rowsOf } from "../../../lib/argo/appset/rows.ts";
import { parseClusterJson } from "../../../lib/base/json.ts";
import { canonicalQuantity } from "../../../lib/kube/quantity.ts";
import { readDocuments, readJson } from "../../../lib/kube/yaml/documents.ts";
import { applicationSet, list, matrix } from "../../support/sets.ts";

const read = (text, parseBudget?) => [...readDocuments(text, "f", parseBudget)].map(({ value }) => value);
const nested = (levels, core = "") => "[".repeat(levels) + core + "]".repeat(levels);

test.each([
  ["YAML", "a: [1, 2]\nb: c\n"],
  ["JSON", '{"a": [1, 2], "b": "c"}'],
])("%s is read up to the last of its budget", (_name, text) => {
  const exact = { documents: 1, values: 7, characters: text.length };
  expect(read(text, { ...exact })).toEqual([{ a: [1, 2], b: "c" }]);
  for (const measure of Object.keys(exact))
    expect(() => read(text, { ...exact, [measure]: exact[measure] - 1 })).toThrow(
      new RegExp(`^f:1: .*${measure}$`),
    );
});

test("a fleet's worth of rows may each merge their defaults", () => {
  const defaults = Array.from({ length: 20 }, (_, i) => `k${i}: 1`);
  const [{ rows }] = read(`defaults: &d {${defaults}}\nrows:\n${"- <<: *d\n".repeat(10_000)}`);
  expect(Object.keys(rows[9999])).toHaveLength(20);
});

test("a value may stand on the line after its tag", () => {
  expect(read("a: !!float\n  1\nb: !!binary\n  1234\n")).toEqual([{ a: 1, b: expect.any(String) }]);
});

test("brackets in YAML's quotes are no nesting", () => {
  expect(read(`{a: '${"[".repeat(300)}'}`)).toEqual([{ a: "[".repeat(300) }]);
});

test("a cluster's JSON is kept to a depth that Git's cannot reach", () => {
  const deepest = JSON.stringify({ request: { object: readJson(nested(200), "f") } });
  expect(JSON.stringify(parseClusterJson(deepest))).toBe(deepest);
  expect(JSON.stringify(parseClusterJson(`{"__proto__":${nested(10_000)}}`))).toBe(
    `{"__proto__":${nested(255, '"(nested too deeply)"')}}`,
  );
});

test("a matrix pays for the maps that it merges, and not for those that it shares", async () => {
  const wide = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`k${i}`, i]));
  const cross = (right) => {
    const { spec } = applicationSet([matrix(list({ map: wide }), list(right, right))]);
    const context = { goTemplate: true, renderer: rendererFor(spec, {}), budget: { fields: 150 } };
    return rowsOf(topNodes(spec)[0], context);
  };
  expect(await cross({ other: { a: 1 } })).toHaveLength(2);
  await expect(cross({ map: { a: 1 } })).rejects.toThrow(
    "spec.generators[0].matrix: the rows hold more than",
  );
});

test("an exponent beyond the last suffix stays an exponent", () => {
  expect(["1e21", "0.3e99"].map((text) => canonicalQuantity(text))).toEqual(["1e21", "300e96"]);
});

test.each([
  ["a Markdown fence", "```yaml\na: 1\n```\n"],
  ["a no-break space", "a:\u00a01\nb: 2\n"],
  ["a // comment", '// note\n{\n  "a": 1\n}\n'],
  ["lines that end in CR alone", "a: 1\r---\rb: 2\r"],
])("text with %s is refused with its line", (_name, text) => {
  expect(() => read(text)).toThrow(/^f:\d: /);
});

test("files that were joined may each keep a byte order mark", () => {
  expect(read("a: 1\r\n---\r\n\ufeffb: 2\r\n")).toEqual([{ a: 1 }, { b: 2 }]);
});
