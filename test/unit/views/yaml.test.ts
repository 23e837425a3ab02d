import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../../lib/base/json.ts";
import { readDocuments } from "../../../lib/kube/yaml/documents.ts";
import { yamlStream } from "../../../lib/views/yaml.ts";

const piece = fc.constantFrom(
  ..." \n\t:#-'\"\\|>[{&*!?,~é".split(""),
  "a",
  "on",
  "1",
  "1e3",
  "null",
  "<<",
  "---",
  "__proto__",
  "x".repeat(600),
);
const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
const mapOf = (value) => fc.array(fc.tuple(text, value), { maxLength: 3 }).map(Object.fromEntries);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.constantFrom(null, true, -1, 0.5, 1e21, 1e-7, 2n ** 60n)),
    fc.array(tie("value"), { maxLength: 3 }),
    mapOf(tie("value")),
  ),
}));

test("what is written reads back as it was", () => {
  fc.assert(
    fc.property(value, value, (first, second) => {
      const documents = [{ first }, { second }];
      const read = [...readDocuments(yamlStream(documents), "out")].map((document) => document.value);
      expect(canonicalJson(read)).toBe(canonicalJson(documents));
    }),
    { numRuns: 2000 },
  );
});
