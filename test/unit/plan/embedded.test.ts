import fc from "fast-check";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { differences } from "../../../lib/apply/difference/difference.ts";
import { toChanges } from "../../../lib/plan/objects/change.ts";
import { runs, textOf } from "../../support/fuzz.ts";
import { readFileDiff } from "../../support/read-diff.ts";

const board = (threshold, ...more) => ({
  title: "Shop",
  panels: [...more, { id: 1, title: "CPU", threshold }, { id: 2, title: "Disk" }],
});
const CONFIG = "# The server\nserver:\n  port: 80 # public\n  hosts:\n    - a\n    - b\nlevel: info\n";
const edited = (...pairs) => pairs.reduce((text, [from, to]) => text.replace(from, to), CONFIG);
const embeddedIn = (old, next, name = "a.yaml") =>
  toChanges({ steps: [name], type: "change", old, next }, false)[0].embedded;

describe("JSON in a text", () => {
  test.each([0, 2])("is compared by field, with an indentation of %i", async (indent) => {
    const [old, next] = [board(80), board(95, { id: 3, title: "New" })].map((each) =>
      JSON.stringify(each, null, indent),
    );
    const { changes, shown } = await readFileDiff("board", old, next);
    expect(shown).toEqual([
      '+ data.board > panels[0 title="New"]: {"id":3,"title":"New"}',
      'data.board > panels[1 title="CPU"].threshold: 80 -> 95',
    ]);
    expect(changes).toMatchObject([
      {
        ...(indent ? { lines: expect.any(Array) } : { old, new: next }),
        embedded: { format: "json", besides: [] },
      },
    ]);
  });

  test("shows once what many of its items share", async () => {
    const panels = (v) =>
      JSON.stringify({ panels: [0, 1, 2, 3, 4, 5, 6].map((id) => ({ id, v: id === 5 ? -v : v })) });
    expect((await readFileDiff("a", panels(1), panels(2))).shown).toEqual([
      "data.a > panels[0-4, 6].v: 1 -> 2",
      "data.a > panels[5 id=5].v: -1 -> -2",
    ]);
  });

  test("that is only formatted anew gets one line", async () => {
    const big = board(80, ...Array.from({ length: 20 }, (_, id) => ({ id })));
    const { shown } = await readFileDiff("board", JSON.stringify(big), JSON.stringify(big, null, 2));
    expect(shown).toEqual(["data.board: (only formatting differs)"]);
  });

  test("keeps a null, and a large integer", async () => {
    const { shown } = await readFileDiff("a", '{"a":1}', '{"a":null}');
    expect(shown).toEqual(["data.a > a: 1 -> null"]);
    expect(embeddedIn('{"b":9007199254740993}', '{"b":9007199254740992}').changes).toMatchObject([
      { old: 9007199254740993n },
    ]);
  });
});

describe("a change that may be one of meaning is never passed off as formatting", () => {
  const countries = (quote) =>
    Array.from({ length: 30 }, (_, i) => `- ${quote}${i === 7 ? "NO" : `C${i}`}${quote}\n`).join("");
  const padded = (id) => `{"pad":"${"x".repeat(3000)}","id":${id}}`;
  const anchored = (a, b) => `a: ${a}1\nb: ${b}2\nc: *x\npad: ${"x".repeat(3000)}\n`;
  test.each([
    [
      "quotes that decide a type",
      "a.yaml",
      countries('"'),
      countries(""),
      /quotes and formatting differ[\s\S]*\+\| - NO/,
    ],
    [
      "a number that parsing rounds",
      "a.json",
      padded("12345678901234567890123"),
      padded("12345678901234567890124"),
      /890124/,
    ],
    ["a moved anchor", "a.yaml", anchored("&x ", ""), anchored("", "&x "), /anchors/],
  ])("%s", async (_, name, old, next, want) => {
    expect((await readFileDiff(name, old, next)).shown.join("\n")).toMatch(want);
  });
});

describe("YAML in a text", () => {
  test.each([
    ["a value", edited(["80", "81"]), ["data.config > server.port: 80 -> 81"]],
    ["an item", edited(["- b", "- b\n    - c"]), ['+ data.config > server.hosts[2]: "c"']],
    [
      "a comment",
      edited(["The server", "Ours"]),
      [
        "data.config: (only comments differ)",
        "@@ -1,3 +1,3 @@",
        "-| # The server",
        "+| # Ours",
        "| server:",
        "|   port: 80 # public",
      ],
    ],
  ])("shows the edit of %s", async (_, next, want) => {
    expect((await readFileDiff("config", CONFIG, next)).shown).toEqual(want);
  });

  test("shows a comment that changes beside a value", async () => {
    const { shown } = await readFileDiff("config", CONFIG, edited(["public", "private"], ["info", "warn"]));
    expect(shown.slice(0, 2)).toEqual([
      'data.config > level: "info" -> "warn"',
      "data.config: (comments differ too)",
    ]);
    expect(shown).toContain("+|   port: 80 # private");
  });

  test.each([
    ["key order", ["level: info\n", ""], ["server:", "level: info\nserver:"]],
    ["formatting", ["info", '"info"']],
    ["formatting", ["info", "info "]],
    ["formatting", ["info\n", "info"]],
    ["formatting", ["level", "\nlevel"]],
    ["formatting", [/\n/g, "\r\n"]],
    ["formatting", ["\n    - a\n    - b", " [a, b]"]],
    ["formatting", [/ {4}-/g, "  -"]],
    ["comments", ["level", "# level: debug\nlevel"]],
  ])("tells that %s differs, alone or beside a field: %j", (what, ...pairs) => {
    expect(embeddedIn(CONFIG, edited(...pairs))).toMatchObject({ changes: [], besides: [what] });
    expect(embeddedIn(CONFIG, edited(...pairs, ["80", "81"]))).toMatchObject({
      changes: [{ new: 81 }],
      besides: [what],
    });
  });

  test("keeps scalars and aliases as they are written", () => {
    const { changes } = embeddedIn(
      "v: 1.10\non: yes\nx: &x [1]\ny: *x\n",
      "v: 1.1\non: no\nx: &x [2]\ny: *x\n",
    );
    expect(changes.map(({ path, old, new: next }) => [path, old, next])).toEqual([
      ["on", "yes", "no"],
      ["v", "1.10", 1.1],
      ["x[0]", 1, 2],
    ]);
  });

  test("may have several documents, blocks of text, and JSON", async () => {
    const text = (n) => `name: a\n---\nname: b\nrun: |\n  # not a comment ${n}\n  go\njson: '{"n":${n}}'\n`;
    expect((await readFileDiff("values", text(1), text(2))).shown).toEqual([
      'data.values > [1 name="b"].json > n: 1 -> 2',
      'data.values > [1 name="b"].run:',
      "@@ -1,2 +1,2 @@",
      "-| # not a comment 1",
      "+| # not a comment 2",
      "| go",
    ]);
  });
});

test.each([
  ["prose", "motd", "Note: the shop closes at N\nWarning: mind the gap\n"],
  ["prose in lower case", "motd", "note: the shop closes at N\nand so: mind the gap\n"],
  ["folded prose", "motd", "note: closes\n  at N\n"],
  ["one line", "motd", "note: N"],
  ["bullet points", "todo", "# To do\n- one\n- N\n"],
  ["an ini file", "settings", "[main]\nport = N\n"],
  ["an ini file with colons", "app.ini", "host: a\nport: N\n"],
  ["assignments", "settings", "url = a: b\nport = c: N\n"],
  ["a template", "a.yaml", "a: {{ .b }}\nc: N\n"],
  ["a key twice", "a.yaml", "a: N\na: 0\n"],
  ["a JSON key twice", "a", '{"a":N,"a":0}'],
  ["a custom tag", "a.yaml", "a: !env N\nb: 0\n"],
  ["deep nesting", "a", `${"[".repeat(9000)}N${"]".repeat(9000)}`],
])("%s is compared as a text", (_, name, text) => {
  expect(embeddedIn(text.replace(/\bN\b/, "1"), text.replace(/\bN\b/, "2"), name)).toBeUndefined();
});

test("two values that one program wrote differ in the same fields as their texts", () => {
  const scalar = fc.constantFrom("a", "b c", "#d", "e: f", 1, 2.5, true);
  const map = (value) =>
    fc.dictionary(fc.constantFrom("name", "x", "z"), value, { minKeys: 1, noNullPrototype: true });
  const value = map(fc.oneof(scalar, map(scalar), fc.array(fc.oneof(scalar, map(scalar)), { maxLength: 3 })));
  const writers = fc.constantFrom(
    JSON.stringify,
    (each) => JSON.stringify(each, null, 2),
    (each) => dump(each, { noRefs: true }),
  );
  fc.assert(
    fc.property(value, value, writers, (old, next, write) => {
      fc.pre(write(old) !== write(next));
      const { changes, besides } = embeddedIn(write(old), write(next));
      expect(changes.map(({ steps }) => steps)).toEqual(differences(old, next, {}).map(({ steps }) => steps));
      expect(besides).not.toContain("comments");
    }),
  );
});

test("two texts that differ never get a comparison that says nothing", () => {
  const text = textOf([
    "a: ",
    "b: ",
    "1",
    "x",
    "\n",
    "\n  ",
    "- ",
    " ",
    "# c",
    "[",
    "]",
    "{",
    "}",
    ",",
    '"',
    "&p ",
    "*p",
    "|",
    "---",
    "? ",
  ]).map((rest) => `k: 1\n${rest}`);
  fc.assert(
    fc.property(text, text, (old, next) => {
      const embedded = old === next ? undefined : embeddedIn(old, next);
      return !embedded || embedded.changes.length + embedded.besides.length > 0;
    }),
    runs(10),
  );
});
