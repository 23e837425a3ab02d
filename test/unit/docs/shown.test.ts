import { expect, test } from "vitest";
import { readsAs } from "../../support/docs/shown.ts";

test.each([
  { name: "another commit", real: "at 0123abc", shown: "at be0c3e6a754e", want: true },
  { name: "another time", real: "until 2027-03-04 05:06Z", shown: "until 2026-01-01 00:00Z", want: true },
  { name: "another port", real: "127.0.0.1:41234/git", shown: "127.0.0.1:8080/git", want: true },
  { name: "wider columns", real: "a      b", shown: "a  b", want: true },
  { name: "text left out", real: "a b c", shown: "a ... c", want: true },
  { name: "lines left out", real: "a\nb\nc\nd", shown: "a\n...\nd\n...", want: true },
  { name: "another number", real: "replicas: 4", shown: "replicas: 3", want: false },
  { name: "another indentation", real: "a\n    b", shown: "a\n  b", want: false },
  { name: "a line more", real: "a\nb", shown: "a", want: false },
  { name: "a line less", real: "a", shown: "a\nb\n...", want: false },
  { name: "lines in another order", real: "b\na", shown: "...\na\n...\nb\n...", want: false },
  { name: "dots across lines", real: "a\nc", shown: "a...c", want: false },
  { name: "a dot as a wildcard", real: "axb", shown: "a.b", want: false },
])("$name: $want", ({ real, shown, want }) => {
  expect(readsAs(real, shown)).toBe(want);
});
