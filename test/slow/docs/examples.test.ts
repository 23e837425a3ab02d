import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openDesk } from "../../support/docs/desk.ts";
import { inEveryPage, readPage } from "../../support/markdown.ts";
import { run } from "../../support/processes.ts";
import { programs } from "../../support/programs.ts";

/**
 * Each file in `examples/` exports a list of these. `blocks` has a piece of text for each block, which no other
 * block of the page holds. An entry either has `run`, which is given a desk and the blocks' texts, or says why it
 * is `notRun`, or names the test that it is `testedBy`. Without `blocks`, it is for the whole page.
 */
type Example = {
  page: string;
  blocks?: string[];
  needs?: string[];
  run?: (desk, ...blocks: string[]) => Promise<void>;
  notRun?: string;
  testedBy?: string;
};

const EXAMPLES: Example[] = [];
for (const file of readdirSync("test/slow/docs/examples")) {
  EXAMPLES.push(...(await import(`./examples/${file.replace(/\.ts$/, "")}.ts`)).examples);
}

function blocksOf({ page, blocks: pieces }: Example) {
  const { blocks } = readPage(page);
  if (!pieces) return blocks;
  return pieces.map((piece) => {
    const found = blocks.filter(({ text }) => text.includes(piece));
    if (found.length !== 1) throw new Error(`${found.length} blocks of ${page} hold "${piece}"`);
    return found[0];
  });
}

test("every block in the manual has an entry in test/slow/docs/examples", () => {
  const known = EXAMPLES.filter((example) => example.run || example.notRun || example.testedBy)
    .flatMap(blocksOf)
    .map(({ place }) => place);
  const places = inEveryPage(({ blocks }) => blocks.map(({ place }) => place));
  expect(places.filter((place) => !known.includes(place))).toEqual([]);
});

for (const example of EXAMPLES) {
  const { page, blocks = [], needs = [], notRun, testedBy } = example;
  const name = `${page}: ${blocks.join(", ")}`;
  if (testedBy) {
    test(`${page} is read by ${testedBy}`, () => expect(readFileSync(testedBy, "utf8")).toContain(page));
  } else if (!notRun) {
    test(name, { skip: needs.some((program) => !programs[program]) }, async () => {
      await example.run(await openDesk(), ...blocksOf(example).map(({ text }) => text));
    });
  }
}

test("a shell can at least parse the commands that are not run", async () => {
  const scripts = EXAMPLES.filter(({ notRun }) => notRun)
    .flatMap(blocksOf)
    .filter(({ language }) => language === "sh");
  expect(scripts.length).toBeGreaterThan(0);
  for (const { place, text } of scripts) {
    expect(await run("bash", ["-n"], { input: text }), place).toMatchObject({ code: 0, stderr: "" });
  }
});
