import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { abridged } from "../../../lib/views/plan/lines.ts";
import { spansBetween } from "../../../lib/views/plan/spans.ts";
import { textOf } from "../../support/fuzz.ts";
import { manifest, readDiff, readFileDiff } from "../../support/read-diff.ts";

const words = (count) => Array.from({ length: count }, (_, i) => `word${i}`).join(" ");
const changed = async (old, next) =>
  (await readFileDiff("a", old, next)).shown.filter((line) => !/^(@@|\|)/.test(line));

test("the spans of two texts spell each of them", () => {
  const text = textOf(["a", "bc", " ", "\n", ",", "😀", "x".repeat(250)], 30);
  fc.assert(
    fc.property(text, text, (old, next) => {
      const spans = spansBetween(old, next);
      const without = (kind) => spans.flatMap((span) => (span.kind === kind ? [] : span.text)).join("");
      expect([without("added"), without("removed")]).toEqual([old, next]);
    }),
  );
});

describe("a long text", () => {
  test("shows every character that differs, in a few lines", async () => {
    const texts = fc.constantFrom(words(2000), "x".repeat(9000), "ab,".repeat(3000));
    const places = fc.uniqueArray(fc.nat(8999), { minLength: 1, maxLength: 12 });
    await fc.assert(
      fc.asyncProperty(texts, places, fc.boolean(), fc.boolean(), async (old, at, isInserted, hasLines) => {
        const marks = at.map((_, i) => String.fromCodePoint(0x3b1 + i));
        const next = at
          .toSorted((a, b) => b - a)
          .reduce(
            (text, place, i) => text.slice(0, place) + marks[i] + text.slice(place + (isInserted ? 0 : 1)),
            old,
          );
        const wrap = (text) => (hasLines ? `first\n${text}\nlast\n` : text);
        const shown = (await changed(wrap(old), wrap(next))).join("\n");
        for (const mark of marks) expect(shown).toContain(mark);
        expect(shown.length).toBeLessThan(4000);
      }),
      { numRuns: 60 },
    );
  });

  test("is complete in the JSON and in the view, however many lines change", async () => {
    const text = (word) => Array.from({ length: 1500 }, (_, i) => `${i} ${i % 2 ? word : "same"}`).join("\n");
    const { changes, shown } = await readFileDiff(
      "a",
      `${text("old")} ${words(400)}`,
      `${text("new")} ${words(400)}`,
    );
    expect(changes[0].lines.at(-1)).toBe(`+1499 new ${words(400)}`);
    expect(shown.filter((line) => line.startsWith("+"))).toHaveLength(750);
  });

  test("of one word shows its difference, though a line comes before it", async () => {
    const word = (middle) => `${"a".repeat(1500)}${middle}${"b".repeat(1500)}`;
    const shown = await changed(`x\n${word("OLD")}\n`, `x\nother\n${word("NEW")}\n`);
    expect(shown.join("\n")).toMatch(/aOLDb.*other.*aNEWb/s);
  });

  test("that is added shows whole, or else its start and its end", async () => {
    const added = async (b) =>
      (
        await readDiff(
          manifest("ConfigMap", { data: { a: "" } }),
          manifest("ConfigMap", { data: { a: "", b } }),
        )
      ).shown;
    expect(await added(words(150))).toEqual([`+ data.b: "${words(150)}"`]);
    expect((await added(words(2000)))[0]).toMatch(
      /^\+ data.b: "word0 .*\.\.\.\([\d,]+ more characters\)\.\.\..* word1999"$/,
    );
  });

  test("that an object gains shows its last line", async () => {
    const data = { a: "", b: words(100).replaceAll(" ", "\n") };
    const { shown } = await readDiff(
      manifest("ConfigMap", { data: { a: "" } }),
      manifest("ConfigMap", { data }),
    );
    expect(shown.at(-1)).toBe("+   word99");
  });

  test.each([2, 3, 5, 10])(
    "keeps both sides of its first difference when it is cut to %i lines",
    async (most) => {
      const text = (word) => `one\ntwo\nthree\n${`${word}\n`.repeat(30)}`;
      const { lines } = await readFileDiff("a", text("old"), text("new"));
      const texts = abridged(lines, most).map(({ text }) => text.trim());
      expect(texts).toEqual(
        expect.arrayContaining(["| old", "| new", `... ${lines.length - texts.length + 1} more lines`]),
      );
      expect(texts.length).toBeLessThanOrEqual(most + 3);
    },
  );
});

describe("white space that is the difference", () => {
  test.each([
    ["a trailing space", "run it", "run it ", "run it", "run it·"],
    ["a second space", "run it now", "run it  now", "run it now", "run it ·now"],
    ["a tab for spaces", "  run it", "\trun it", "··run it", "→run it"],
    ["a carriage return", "run it", "run it\r", "run it", "run it␍"],
    ["a no-break space", "run it", "run\u00a0it", "run·it", "run\\u00a0it"],
    ["a zero-width joiner", "run it", "r\u200dun it", "run it", "r\\u200dun it"],
    ["a soft hyphen", "run it", "run i\u00adt", "run it", "run i\\u00adt"],
  ])("is visible for %s", async (_, old, next, oldShown, newShown) => {
    expect(await changed(old, next)).toEqual([
      `data.a: "${oldShown}" -> "${newShown}" (only white space differs)`,
    ]);
    const lines = await changed(`first\n${old}\n`, `first\n${next}\n`);
    expect(lines).toEqual(["data.a: (only white space differs)", `-| ${oldShown}`, `+| ${newShown}`]);
  });

  test("is visible beside another edit, and as a line of its own", async () => {
    expect(await changed("a\nport is 80\n", "a\nport is 81 \n")).toContain("+| port is 81·");
    expect(await changed("a\nb\n", "a\n  \nb\n")).toContain("+| ··");
  });

  test("is visible as an empty line", async () => {
    expect(await changed("a\nb\n", "a\n\nb\n")).toContain("+| ↵");
  });

  test.each(["a\nb\n", "a\nb"])("is not claimed where %j fills or leaves an empty text", async (text) => {
    expect(await changed("", text)).toEqual(["data.a: (it was blank)", "+| a", "+| b"]);
    expect(await changed(text, "")).toEqual(["data.a: (it is now blank)", "-| a", "-| b"]);
  });

  test("is named if it is the final newline", async () => {
    expect((await changed("a\nb\n", "a\nb"))[0]).toBe("data.a: (the final newline is removed)");
    expect(await changed("a", "a\n")).toEqual(['data.a: "a" -> "a\\n" (only white space differs)']);
  });

  test("is all that gets a sign", async () => {
    const text = (n) => `all:\r\n\tcc\u00a0one \r\n\tcc ${n}\r\n`;
    expect((await readFileDiff("a", text(1), text(2))).shown.slice(2)).toEqual([
      "| all:",
      "|     cc\u00a0one",
      "-|     cc 1",
      "+|     cc 2",
    ]);
  });

  test("never leaves two versions of a line looking alike", async () => {
    const line = textOf(["a", " ", "\t", "\u00a0", "\u200b", "\u2060", "e\u0301", "\u00e9"], 5).filter(
      (text) => !/[\n·→␍]/.test(text),
    );
    const look = (text) =>
      text
        .slice(1)
        .normalize()
        .replace(/\p{Cf}/gu, "")
        .replace(/\s+/g, " ")
        .trim();
    await fc.assert(
      fc.asyncProperty(line, line, async (old, next) => {
        fc.pre(old !== next);
        const [, before, after] = await changed(`first\n<${old}\n`, `first\n<${next}\n`);
        expect(look(before)).not.toBe(look(after));
      }),
    );
  });
});

test("a YAML number or switch has quotes only if the file has them", async () => {
  const { shown } = await readFileDiff(
    "a.yaml",
    'a: 1.10\nb: 0644\nc: "1.30"\nd: on\n',
    'a: 1.20\nb: 0600\nc: "1.40"\nd: off\n',
  );
  expect(shown.map((line) => line.replace(/.* > (?=\w:)/, ""))).toEqual([
    "a: 1.10 -> 1.20",
    "b: 0644 -> 0600",
    'c: "1.30" -> "1.40"',
    "d: on -> off",
  ]);
});
