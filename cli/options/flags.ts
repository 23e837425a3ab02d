import { Option } from "commander";

export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];
export const example = (command: string) => `\nExample:\n  ${command}`;

export const format = (...choices: [string, ...string[]]) =>
  new Option("-o, --output <format>", "the format").choices(choices).default(choices[0]);

export const planFormat = () => format("text", "json", "markdown");

export const repoOption = () =>
  new Option(
    "--repo <url=dir>",
    "read a checkout or a folder in place of a repository (repeatable)",
  ).argParser(repeatable);

export const allowOption = () =>
  new Option("--allow <host>", "allow a host that the files do not name (repeatable)").argParser(repeatable);

export const crdOption = () =>
  new Option("--crd <file>", "CustomResourceDefinitions to take schemas from (repeatable)").argParser(
    repeatable,
  );
