import fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../../lib/base/failure.ts";
import { quantityAmount } from "../../../lib/kube/quantity.ts";
import { readDocuments, readJson } from "../../../lib/kube/yaml/documents.ts";
import { decodeText } from "../../../lib/kube/yaml/text.ts";
import { runs } from "../../support/fuzz.ts";

// What each spelling means is checked against kubectl in e2e/kubernetes-agreement.test.ts.
const read = (text) => [...readDocuments(text, "f.yaml")];

test("each document knows the line of its first content", () => {
  expect(read("# head\na: 1\n---\n---\n\n# note\nb: 2\n")).toEqual([
    { value: { a: 1 }, line: 2 },
    { value: { b: 2 }, line: 7 },
  ]);
  expect(read('\n{"a": 1}\n\n{"b": 2}').map(({ line }) => line)).toEqual([2, 4]);
});

const laughs = Array.from(
  { length: 12 },
  (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`,
).join("\n");

test.each([
  { text: "a: 1\n---\nb: 1\n c: 2", says: /^f.yaml:4: / },
  { text: "a: 1\r\n---\r\nb: 1\r\n c: 2", says: /^f.yaml:4: / },
  { text: "a: 1\n--- b", says: /^f.yaml:2: only a comment/ },
  { text: "a:\n  b: [.inf]", says: /a.b\[0\]: .inf and .nan/ },
  { text: `a0: &a0 lol\n${laughs}`, says: /aliases expand the document too far/ },
  { text: "[".repeat(100_000), says: /nesting/ },
  { text: `${"[".repeat(50_000)}${"]".repeat(50_000)}`, says: /nesting/ },
])("an error names the place and the cause: $says", ({ text, says }) => {
  expect(() => read(text)).toThrow(says);
});

test.each([
  "*CANARY",
  "!CANARY! x",
  "!!CANARY x",
  "!!int CANARY",
  '"CANARY\\q"',
  "@CANARY",
  "[CANARY",
  "CANARY: x: y",
])("the error for password: %s does not repeat it", (value) => {
  expect(() => read(`password: ${value}`)).toThrow(/^f.yaml:\d(?!.*CANARY)/s);
});

test.each([
  { text: '{\n"a": 1,\n"b": CANARY\n}', says: "f.json:3: not valid JSON" },
  { text: '{\n"a": 1\n"b": 2}', says: "f.json:3: not valid JSON" },
  { text: '{\n"a": [', says: "f.json:2: not valid JSON" },
  { text: '{\n"a": 1,\n}', says: "f.json:3: not valid JSON" },
  { text: '{\n// note\n"a": 1}', says: "f.json:2: not valid JSON" },
  { text: `\nx${"[".repeat(100_000)}`, says: "f.json:2: not valid JSON" },
  { text: "", says: "f.json:1: not valid JSON" },
  { text: "{}\n{}", says: "f.json:2: more than one JSON value" },
])("JSON: $says", ({ text, says }) => {
  expect(() => readJson(text, "f.json")).toThrow(new RegExp(`^${says}$`));
});

test("any text gives documents or a located Failure", () => {
  const piece = fc.constantFrom(
    ..."-:[]{}&*!|>'\"#%?, \t\r\n".split(""),
    "---",
    "\n  ",
    "a",
    "1",
    "<<",
    "...",
    "!!binary ",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      try {
        return Array.isArray(read(pieces.join("")));
      } catch (error) {
        return error instanceof Failure && /^f.yaml:\d+: /.test(error.message);
      }
    }),
    runs(15),
  );
});

test("a byte order mark and UTF-16 read as the plain text; another encoding is refused", () => {
  const utf16 = Buffer.from("\ufeffa: é", "utf16le");
  for (const bytes of [Buffer.from("\ufeffa: é"), utf16, Buffer.from(utf16).swap16()])
    expect(decodeText(bytes, "f")).toBe("a: é");
  expect(() => decodeText(Buffer.from("a: 1\nb: é", "latin1"), "f")).toThrow(
    "f: the text is not valid UTF-8",
  );
});

test.each([
  [0.5, "500m"],
  [2, "2000m"],
  ["1.5Gi", "1536Mi"],
  ["1Gi", 1073741824],
  ["1e3", "1k"],
  ["1E", "1e18"],
  ["0.0001", "1m"],
])("the quantity %s is %s", (a, b) => {
  expect(quantityAmount(a)).toBeTypeOf("bigint");
  expect(quantityAmount(a)).toBe(quantityAmount(b));
});

test("different amounts differ, and other text is no quantity", () => {
  expect(quantityAmount("1G")).not.toBe(quantityAmount("1Gi"));
  expect(quantityAmount("-1")).not.toBe(quantityAmount("1"));
  for (const text of ["", ".", "Gi", "1gb", "1e999999"]) expect(quantityAmount(text)).toBeUndefined();
});
