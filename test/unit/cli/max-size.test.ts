import { expect, test } from "vitest";
import { parseSize } from "../../../cli/options/max-size.ts";

test.each([
  ["20000", 20_000],
  ["65,536", 65_536],
  ["65_536", 65_536],
  ["500B", 500],
  ["500 bytes", 500],
  ["10k", 10_000],
  ["10 KB", 10_000],
  ["64Ki", 65_536],
  ["64kib", 65_536],
  ["1.5MB", 1_500_000],
  ["1MiB", 1_048_576],
  ["0", Number.POSITIVE_INFINITY],
  ["Unlimited", Number.POSITIVE_INFINITY],
  ["none", Number.POSITIVE_INFINITY],
])("%s is %d bytes", (text, want) => {
  expect(parseSize(text)).toBe(want);
});

test.each(["", "big", "-1", "1.5", "1,5KB", "KB", "10KBs", "10 20", "0x10", "1e3", "0.0001k", "NaN"])(
  "%j is no size",
  (text) => {
    expect(() => parseSize(text)).toThrow("Give a number of bytes");
  },
);
