import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { throwawayKey } from "../../../lib/base/digest.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { diffObjects } from "../../../lib/plan/objects/diff-objects.ts";
import { createMask, withSensitive } from "../../../lib/secrets/mask.ts";
import { maskRecord } from "../../../lib/secrets/records.ts";
import { rendered } from "../../support/diff.ts";
import { manifest, readFileDiff } from "../../support/read-diff.ts";

const [ONE, TWO] = ["CANARY-one-1", "CANARY-two-2"];
const secret = (stringData) => [manifest("Secret", { stringData })];
const holding = (token) => secret({ token });
const config = (value, port = 80) => `dsn: ${value}\nport: ${port}\nlevel: info\n`;
const KEY = [
  "-----BEGIN PRIVATE KEY-----",
  `CANARY${"a1B2".repeat(15)}`,
  "CANARYz=",
  "-----END PRIVATE KEY-----",
];

async function shownOf(...args) {
  const { json, shown } = await readFileDiff(...args);
  expect(json + shown.join()).not.toMatch(/CANARY|swordfish|918273/);
  return shown;
}

describe("an edit beside a secret shows", () => {
  test("with the secret's line hidden in the context", async () => {
    expect(await shownOf("a.txt", config(ONE), config(ONE, 81), holding(ONE))).toEqual([
      'data["a.txt"]:',
      "@@ -1,3 +1,3 @@",
      "| dsn: (secret)",
      "-| port: 80",
      "+| port: 81",
      "| level: info",
    ]);
  });

  test.each([
    ["both values are in a Secret", holding(ONE), holding(TWO)],
    ["only the new value is", [], holding(TWO)],
    ["only the old value is", holding(ONE), []],
  ])("when the secret is rotated too, and %s", async (_, before, after) => {
    expect(await shownOf("a", config(ONE), config(TWO, 81), before, after)).toEqual([
      "data.a > dsn: (secret, changed)",
      "data.a > port: 80 -> 81",
    ]);
    expect(await shownOf("a.txt", config(ONE), config(TWO, 81), before, after)).toContain("+| port: 81");
  });

  test("when the old value stood on another line", async () => {
    const middle = "a: 1\nb: 2\nc: 3\n";
    expect(
      await shownOf(
        "a.txt",
        `dsn: ${ONE}\n${middle}port: 80\n`,
        `${middle}port: 81\ndsn: ${TWO}\n`,
        [],
        holding(TWO),
      ),
    ).toContain("+| port: 81");
  });

  test.each([
    ["as it is", (lines) => lines.join("\n")],
    ["in comments", (lines) => lines.map((line) => `# ${line}`).join("\n")],
    ["without its frame", (lines) => lines.slice(1, -1).join("\n")],
  ])("next to a key of several lines, %s", async (_, write) => {
    const file = (port) => `${write(KEY)}\nport ${port};\n`;
    expect(await shownOf("a", file(80), file(81), holding(KEY.join("\n")))).toContain("+| port 81;");
  });

  test("in one line of JSON", async () => {
    const file = (name, port) => JSON.stringify({ name, port });
    expect(await shownOf("a", file(ONE, 80), file(TWO, 81), [], holding(TWO))).toEqual([
      "data.a > name: (secret, changed)",
      "data.a > port: 80 -> 81",
    ]);
  });

  test("next to a word that is secret only in its own application", async () => {
    const file = (port) => `motto: swordfish\n${config(ONE, port)}`;
    expect(
      await shownOf("a.txt", file(80), file(81), [], secret({ token: ONE, motto: "swordfish" })),
    ).toContain("+| port: 81");
  });

  test.each([
    ["YAML", (password, port) => `password: ${password}\nport: ${port}\n`],
    ["JSON", (password, port) => `{"password":${password},"port":${port}}`],
  ])("next to a password in %s that no Secret holds", async (_, file) => {
    expect(await shownOf("a", file(9182731, 80), file(9182732, 81))).toEqual([
      "data.a > password: (secret, changed)",
      "data.a > port: 80 -> 81",
    ]);
  });
});

describe("a text is hidden whole", () => {
  const WHOLE = ["data.a: (secret, changed)"];

  test("if only its secret changes", async () => {
    expect(await shownOf("a", config(ONE), config(TWO), holding(ONE), holding(TWO))).toEqual(WHOLE);
  });

  test("if a Secret holds all of it", async () => {
    const [old, next] = ['{"a":"CANARY","b":1}', '{"a":"CANARY","b":2}'];
    expect(await shownOf("a", old, next, secret({ file: old }))).toEqual(WHOLE);
    expect(
      await shownOf("a", "CANARY a\nb 1\n", "CANARY a\nb 2\n", secret({ file: "CANARY a\nb 1\n" })),
    ).toEqual(WHOLE);
  });

  test("if it has a Secret written in it", async () => {
    const file = (short) => `kind: Secret\nstringData:\n  token: ${ONE}\n  short: ${short}\n`;
    expect(await shownOf("a", file("ab"), file("cd"))).toEqual(WHOLE);
  });

  const maskOf = (token) => {
    const mask = createMask(throwawayKey());
    mask.learn(holding(token));
    return mask;
  };
  const versions = (...others) =>
    [80, 81].map((port) =>
      rendered(manifest("ConfigMap", { data: { a: config(ONE, port) } }), ...others).slice(0, 1),
    );
  const kindOf = createCatalog([]);
  const HIDDEN_CHANGE = { path: "data.a", steps: ["data", "a"], type: "change", secret: true };

  test("if its render was stored without the places of its secrets", async () => {
    const [old, next] = versions(...holding(ONE)).map(([{ located, ...stored }]) =>
      withSensitive([stored], maskOf(ONE)),
    );
    expect((await diffObjects(old, next, { kindOf }))[0].changes).toEqual([HIDDEN_CHANGE]);
  });

  test("with its fields, if its Secret is known only after the plan was stored", async () => {
    const [{ changes }] = await diffObjects(...versions(), { kindOf });
    expect(maskRecord(changes, maskOf(ONE))).toEqual([HIDDEN_CHANGE]);
  });
});

test("no edit of a file shows a secret in it", async () => {
  const line = fc.oneof(
    fc.constantFrom("a: 1", "a: 2", "b: x", "c:\n  - d", "# note", "", "e: |\n  text"),
    fc
      .tuple(
        fc.constantFrom(
          "f: S",
          "name: S",
          "g:\n  - name: S\n    n: 1",
          "g:\n  - name: S\n    n: 2",
          "# S",
          "S: 1",
          "h: &p S\ni: *p",
          "j: |\n  one\n  S",
          "k: [1, S]",
        ),
        fc.constantFrom(ONE, TWO, "swordfish", btoa(ONE)),
      )
      .map(([form, value]) => form.replace("S", value)),
    fc.constant(`key: |\n${KEY.map((each) => `  ${each}`).join("\n")}`),
  );
  const file = fc.array(line, { minLength: 1, maxLength: 6 }).map((lines) => `z: 0\n${lines.join("\n")}\n`);
  const held = secret({ one: ONE, two: TWO, motto: "swordfish", key: KEY.join("\n") });
  await fc.assert(
    fc.asyncProperty(file, file, async (old, next) => {
      const { json, shown } = await readFileDiff("a.yaml", old, next, held);
      expect(json + shown.join()).not.toMatch(/CANARY|swordfish|Q0FOQVJZ/);
    }),
  );
});
