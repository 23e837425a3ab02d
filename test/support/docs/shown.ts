import { expect } from "vitest";

/** What differs from run to run. */
const VARYING = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?/g, "<time>"],
  [/(?<=127\.0\.0\.1:)\d+/g, "<port>"],
  [/\b[\da-f]{7,64}\b/g, "<id>"],
  // Columns are as wide as their widest value.
  [/(?<=\S) {2,}/g, "  "],
];

const steady = (text) => VARYING.reduce((result, [from, to]) => result.replace(from, to), text.trimEnd());
const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Whether `real` reads as the manual shows it. `...` is any text in a line, and alone any number of lines. */
export function readsAs(real, shown) {
  const lines = steady(shown)
    .split("\n")
    .map((line) =>
      line.trim() === "..." ? "(?:.*\n)*?" : `${line.split("...").map(literally).join(".*")}\n`,
    );
  return new RegExp(`^${lines.join("")}$`).test(`${steady(real)}\n`);
}

export function expectShown(real, shown) {
  // The comparison is for its diff.
  if (!readsAs(real, shown)) expect(real.trimEnd(), "the manual shows something else").toBe(shown.trimEnd());
}

/** For a message that is shown without what the program puts before it. */
export const expectMessage = (real, shown) => expectShown(real, `...\n...${shown.trimEnd()}\n...`);
