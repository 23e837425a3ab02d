import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { inEveryPage, PAGES, readPage } from "../../support/markdown.ts";

function expectEach(references, resolves) {
  expect(references.length).toBeGreaterThan(0);
  const broken = references.filter((reference) => !resolves(reference));
  expect(broken.map(({ place, text }) => `${place}: ${text}`)).toEqual([]);
}

const LINKS = inEveryPage(({ links }, page) =>
  links
    .filter(({ text }) => !/^[a-z]+:/.test(text))
    .map((link) => {
      const [path, anchor] = link.text.split("#");
      return { ...link, page, file: path ? join(dirname(page), path) : page, anchor };
    }),
);

test("every relative link leads to a file, and to a heading in it", () => {
  expectEach(
    LINKS,
    ({ file, anchor }) => existsSync(file) && (!anchor || readPage(file).anchors.includes(anchor)),
  );
});

test("another page links to every page", () => {
  const isLinked = (page) => LINKS.some((link) => link.file === page && link.page !== page);
  expect(PAGES.filter((page) => page !== "README.md" && !isLinked(page))).toEqual([]);
});

const mentions = (pattern) =>
  inEveryPage(({ blocks, spans }) =>
    [...blocks, ...spans].flatMap(({ place, text }) =>
      [...text.matchAll(pattern)].map((match) => ({ place, text: match[1] })),
    ),
  );

test("every npm script that is named exists", () => {
  const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
  expectEach(mentions(/\bnpm run (?:-\S+ )*([\w:-]+)/g), ({ text }) => Object.hasOwn(scripts, text));
});

/** `a/{b,c}.ts` names two files. */
function choicesIn(path) {
  const [braces, choices] = /\{(.*?)\}/.exec(path) ?? [];
  return braces ? choices.split(",").flatMap((choice) => choicesIn(path.replace(braces, choice))) : [path];
}

test("every file and folder of the project that is named in a sentence exists", () => {
  const paths = inEveryPage(({ spans }) => spans).filter(({ text }) =>
    /^(?:cli|docs|examples|functions|infra|lib|scripts|test)\/[a-z\d./{},_-]*$/.test(text),
  );
  expectEach(paths, ({ text }) => choicesIn(text).every((path) => existsSync(path)));
});
