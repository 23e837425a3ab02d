import { expect, test } from "vitest";
import { openDesk } from "../../support/docs/desk.ts";

test("a block's commands share one shell, and may span lines", async () => {
  const block = "# A comment\nA=1\necho $A \\\n  2 |\n  cat\ncat <<'EOF'\nx\n\ny\nEOF\necho z >&2\n";
  expect(await (await openDesk()).run(block)).toEqual(["", "1 2\n", "x\n\ny\n", "z\n"]);
});

test.each([
  { name: "a command fails before the last", block: "false\ntrue\n", want: "false" },
  { name: "a command fails in a pipe", block: "driftgate tokens | cat\n", want: "missing required argument" },
  { name: "a comparison ends in an error", block: "driftgate diff none.yaml none.yaml\n", want: "none.yaml" },
  { name: "the shell ends early", block: "exit 0\ntrue\n", want: "exit 0" },
  { name: "other output is shown", block: "$ echo a\na\n\n$ echo b\nc\n", want: "shows something else" },
  {
    name: "nothing stands in for a host",
    block: "echo https://other.example.test\n",
    want: "nothing stands in",
  },
])("a block fails if $name", async ({ block, want }) => {
  const desk = await openDesk();
  await expect(async () => desk.run(block)).rejects.toThrow(want);
});
