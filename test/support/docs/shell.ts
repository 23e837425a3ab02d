import { expect } from "vitest";
import { run } from "../processes.ts";
import { expectShown } from "./shown.ts";

/** A line, with its continuations and its here-document. */
const COMMAND = String.raw`(?:.*[\\|]\n)*(?:.*<<-?['"]?(?<end>\w+).*\n[\s\S]*?^\k<end>$|.+)`;

/** A block's commands. In a transcript they start with `$`, and each has the output that is `shown` below it. */
function stepsIn(block) {
  if (!/^\$ /m.test(block)) {
    const commands = block.match(new RegExp(`^${COMMAND}`, "gm")).filter((line) => !/^\s*#/.test(line));
    return commands.map((command) => ({ command }));
  }
  const step = new RegExp(
    String.raw`^\$ (?<command>${COMMAND})\n?(?<shown>(?:(?!\$ ).*\n|(?!\$ ).+)*)`,
    "gm",
  );
  return [...block.matchAll(step)].map(({ groups: { command, shown } }) => ({
    command,
    shown: shown.trimEnd(),
  }));
}

/** These exit with 1 when they find differences or conflicts. */
const COMPARES = /\bdriftgate (?:plan|diff|merge)\b/;

/**
 * Runs a block in one bash, and gives what each command printed on both streams. A command must print what is shown
 * for it, or where nothing is, succeed. With `excerpts`, it may print more before and after.
 */
export async function runBlock(block, options, { excerpts = false } = {}) {
  const steps = stepsIn(block);
  const script = steps.map(({ command }) => `${command}\nprintf '\\0%d\\0' $?`).join("\n");
  const { stdout } = await run("bash", ["-o", "pipefail", "-c", `exec 2>&1\n${script}`], options);
  const results = stdout.split("\0");
  return steps.map(({ command, shown }, index) => {
    const [output, code] = results.slice(2 * index);
    if (shown) expectShown(output, excerpts ? `...\n${shown}\n...` : shown);
    else expect(COMPARES.test(command) ? ["0", "1"] : ["0"], `${command}\n${output}`).toContain(code);
    return output;
  });
}
