import { invalidInput, within } from "../../base/failure.ts";
import { compileGlob } from "../../base/glob.ts";

/** `path` is relative to the chart. */
export type Ignores = (path: string, isDirectory: boolean) => boolean;

const ALWAYS_IGNORED = "templates/.?*";

/** The rules of a `.helmignore`, which are Go's `filepath.Match` patterns and not Git's. */
export function compileIgnores(text: string, file: string): Ignores {
  const rules = [...text.split("\n"), ALWAYS_IGNORED].flatMap((line, index) => {
    const rule = line.trim();
    return rule === "" || rule.startsWith("#") ? [] : within(`${file}:${index + 1}`, () => compileRule(rule));
  });
  return (path, isDirectory) => rules.some((ignores) => ignores(path, isDirectory));
}

function compileRule(rule: string): Ignores {
  if (rule.includes("**")) throw invalidInput("Helm does not support ** here");
  const pattern = rule.replace(/^!|\/$/g, "");
  const steps = pattern
    .replace(/^\//, "")
    .split("/")
    .map((step) => compileGlob(step, { braces: false, negation: "^" }));
  return (path, isDirectory) => {
    const names = path.split("/").slice(pattern.includes("/") ? 0 : -1);
    const matches =
      (isDirectory || !rule.endsWith("/")) &&
      names.length === steps.length &&
      names.every((name, index) => steps[index]?.(name));
    // In Helm, `!` brings nothing back: it ignores whatever does not match.
    return matches !== rule.startsWith("!");
  };
}
