import { CLI } from "../dev.ts";
import { run, succeeded } from "../processes.ts";

const helpOf = async (...command) => succeeded(await run(process.execPath, [CLI, ...command, "--help"]));

/** The rows under a heading of a help text, each on one line. */
function rowsUnder(heading, help) {
  const [, section = ""] = new RegExp(`^${heading}:\\n((?: .*\\n)*)`, "m").exec(help) ?? [];
  return section.replace(/\n {3,}/g, " ").match(/\S.*/g) ?? [];
}

function grammarIn(help) {
  const flags = rowsUnder("Options", help).flatMap((row) => {
    const [, names, value] = /^(-[\w-]+(?:, -[\w-]+)?)(?: ([<[])\S+)?/.exec(row);
    const choices = /\(choices: ((?:"[^"]*"(?:, )?)+)/.exec(row)?.[1].match(/[^", ]+/g);
    return names.split(", ").map((name) => [name, { takesValue: !!value, choices }]);
  });
  const places = /^Usage: .*/.exec(help)[0].match(/[<[](?!options\]).*?[>\]]/g) ?? [];
  return {
    help,
    flags: new Map(flags),
    mostArguments: places.some((place) => place.includes("...")) ? Number.POSITIVE_INFINITY : places.length,
  };
}

/** Each command's flags and arguments, as the built CLI's help gives them. The name "" is the program itself. */
export async function readCommands() {
  const help = await helpOf();
  const commands = new Map([["", grammarIn(help)]]);
  for (const [name] of rowsUnder("Commands", help).map((row) => row.split(" "))) {
    commands.set(name, grammarIn(name === "help" ? help : await helpOf(name)));
  }
  return commands;
}

const PROGRAM = String.raw`(?:\w+=\S+ )*(?:npx (?:-\S+ )*|node \S*/)?driftgate(?:\.mjs)? +(.*)`;

/** What follows each `driftgate` that starts a command. In output, a line that starts with the name is a sentence. */
export function commandLinesIn(text, { isOutput = false } = {}) {
  const before = String.raw`${isOutput ? "" : "^ *(?:- )?|"}(?:\$|\||&&|;|:) |\$\(`;
  const lines = text.replace(/ *\\\n */g, " ");
  return [...lines.matchAll(new RegExp(`(?:${before})(?=${PROGRAM})`, "gm"))].map(([, line]) => line);
}

/** The words of one command, without quoted text, a synopsis's brackets, and whatever the shell reads after it. */
function wordsOf(line) {
  const [command] = line
    .replace(/"[^"]*"|'[^']*'|\$\{\{.*?\}\}|\$\([^)]*\)/g, "$$TEXT")
    .split(/ (?:\|\|?|&&?|#|\d?>|<[< ])|[;)]/);
  return command.replace(/[[\]]/g, "").match(/\S+/g) ?? [];
}

/** What is wrong with `driftgate LINE`. It may leave arguments out, as a mention in a sentence does. */
export function mistakesIn(line, commands) {
  const words = wordsOf(line).filter((word) => word !== "...");
  if (words[0] === "COMMAND") return [];
  const name = !words[0] || words[0].startsWith("-") ? "" : words.shift();
  if (!commands.has(name)) return [`there is no command ${name}`];
  const { flags, mostArguments } = commands.get(name);
  const mistakes = [];
  const isFlag = (word) => /^-./.test(word);
  let given = 0;
  while (words.length > 0) {
    const word = words.shift();
    const [flag, attached] = word.split("=");
    if (!isFlag(word)) given++;
    else if (!flags.has(flag)) return [`${name} has no flag ${flag}`];
    else if (flags.get(flag).takesValue) {
      const value = attached ?? (isFlag(words[0] ?? "") ? undefined : words.shift());
      const { choices } = flags.get(flag);
      const values = choices && /^[a-z]/.test(value ?? "") ? value.split("|") : [];
      mistakes.push(...values.flatMap((each) => (choices.includes(each) ? [] : `${flag} cannot be ${each}`)));
    }
  }
  return given > mostArguments ? [...mistakes, `${name} has too many arguments`] : mistakes;
}
