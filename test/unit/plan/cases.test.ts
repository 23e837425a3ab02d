import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { diffOne } from "../../support/diff.ts";

const cases = readFileSync("test/cases/plans.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(cases)("agrees with the API server on $name", async ({ old, new: next, crd, expect: recorded }) => {
  expect((await diffOne(old, next, { crd })).action).toBe(recorded);
});
