import { afterEach, expect, test, vi } from "vitest";
import { startProgress } from "../../../cli/commands/plan/progress.ts";

afterEach(() => vi.useRealTimers());

test.each([
  { isTTY: true, want: "\r\u001b[Kdriftgate: rendering: 1 of 9\r\u001b[K" },
  { isTTY: undefined, want: "" },
])("a slow plan's progress, where isTTY is $isTTY", ({ isTTY, want }) => {
  vi.useFakeTimers();
  const written: string[] = [];
  const progress = startProgress({ isTTY, write: (text) => written.push(text) });
  vi.advanceTimersByTime(60_000);
  progress.report("rendering", 1, 9);
  progress.end();
  expect(written.join("")).toBe(want);
});
