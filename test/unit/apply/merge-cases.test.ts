import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { comparable, predict } from "../../support/merge.ts";

const cases = readFileSync("test/cases/merges.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(cases)("agrees with the API server on $name", ({ expect: recorded, ...step }) => {
  expect(comparable(predict(step))).toEqual(comparable(recorded));
});
