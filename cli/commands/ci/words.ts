import { invalidInput } from "../../../lib/base/failure.ts";

/** Splits at white space outside quotes, as a shell does. Nothing is expanded or run, and a backslash is itself. */
export function splitWords(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+|["']/g) ?? [];
  if (words.some((word) => word === '"' || word === "'")) throw invalidInput("a quote is not closed");
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}
