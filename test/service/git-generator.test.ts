import { expect, test } from "vitest";
import { createCheckout, temporaryFolder } from "../support/repositories.ts";
import { REPOSITORY, rows } from "../support/sets.ts";

const git = (spec) => ({ git: { repoURL: REPOSITORY, ...spec } });
const PATHS = [
  "a/f.json",
  "a/b/f.json",
  "a/b/c/f.json",
  "a-z/f.json",
  "a/.hidden/f.json",
  ".top/f.json",
  "f.json",
  "{a,b}/g.json",
];
const files = Object.fromEntries(PATHS.map((path) => [path, ""]));

test("file patterns select what git ls-files selects", async () => {
  const checkout = await createCheckout(temporaryFolder());
  await checkout.commit(files);
  const patterns = [
    "*.json",
    "a/*.json",
    "a/**/f.json",
    "**/f.json",
    "a",
    "a/",
    "a/b/..",
    "./a/b",
    ".",
    "a?",
    "a/b?",
    "[!a]*",
    "[^a]*",
    "[[:alpha:]].json",
    "{a,b}/*",
    "f.json/",
    "a/[b",
    "a/*/",
    "\\f.json",
  ];
  for (const pattern of patterns) {
    const ours = (await rows([git({ files: [{ path: pattern }] })], { files })).map(({ path }) =>
      `${path.path}/${path.filename}`.replace("./", ""),
    );
    expect(ours, pattern).toEqual(
      (await checkout.git("ls-files", "--", pattern)).split("\n").filter(Boolean),
    );
  }
});
