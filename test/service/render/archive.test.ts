import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { unpackArchive } from "../../../lib/repository/archive.ts";
import { filesIn } from "../../support/charts.ts";
import { temporaryFolder } from "../../support/repositories.ts";

const hasGnuTar = execFileSync("tar", ["--version"]).includes("GNU");

test.runIf(hasGnuTar).each([
  { format: "ustar", path: `${"d".repeat(90)}/${"é".repeat(40)}`, target: "../a" },
  { format: "pax", path: `${"d".repeat(200)}/${"é".repeat(100)}`, target: "t".repeat(150) },
  { format: "gnu", path: `${"d".repeat(200)}/${"é".repeat(100)}`, target: "t".repeat(150) },
])("reads the long names and links that tar writes as $format", async ({ format, path, target }) => {
  const folder = temporaryFolder();
  const files = { [path]: "x".repeat(513), empty: "", block: "b".repeat(512) };
  mkdirSync(dirname(join(folder, path)));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  symlinkSync(target, join(folder, "soft"));
  linkSync(join(folder, "block"), join(folder, "hard"));
  const tree = unpackArchive(execFileSync("tar", ["-cz", `--format=${format}`, "-C", folder, "."]));
  expect(await filesIn(tree)).toEqual({ ...files, soft: `-> ${target}`, hard: files.block });
});
