import { isList, isObject, type Json, stringifyJson } from "../../base/json.ts";
import { printable, unicodeEscape } from "../../base/printable.ts";

export const VALUE_WIDTH = 100;
const LEAD = 20;

/** Like `printable`, but also escapes bidirectional controls, invisible characters and Unicode line breaks. */
export function visible(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return printable(text).replace(/[\p{Bidi_Control}\u2028\u2029\u200b\ufeff]/gu, unicodeEscape);
}

export function clip(text: string, width: number): string {
  if (text.length <= width) return text;
  return `${text.slice(0, width - 3).replace(/[\ud800-\udbff]$/, "")}...`;
}

/** Two values, each cut so that the place where they start to differ is shown. */
export function clipPair(old: string, next: string): [string, string] {
  if (Math.max(old.length, next.length) <= VALUE_WIDTH) return [old, next];
  let common = 0;
  while (common < old.length && old[common] === next[common]) common++;
  const rest = (text: string) => `...${text.slice(common - LEAD).replace(/^[\udc00-\udfff]/, "")}`;
  const cut = (text: string) => clip(common > VALUE_WIDTH - 2 * LEAD ? rest(text) : text, VALUE_WIDTH);
  return [cut(old), cut(next)];
}

/** The first `most` lines of a value, laid out like YAML, and how many it has in all. */
export function valueLines(value: Json, most: number): { lines: string[]; total: number } {
  const lines: string[] = [];
  let total = 0;
  const add = (line: () => string) => total++ < most && lines.push(line());
  const scalar = (item: Json) => clip(stringifyJson(item), VALUE_WIDTH);

  /** `lead` starts the first line, and `indent` the others. */
  function write(item: Json, lead: string, indent: string): void {
    if (!isNested(item)) {
      add(() => lead + scalar(item));
    } else if (typeof item === "string") {
      for (const line of item.replace(/\n$/, "").split("\n")) add(() => indent + clip(line, VALUE_WIDTH));
    } else if (isList(item)) {
      for (const [i, child] of item.entries()) {
        const start = `${i === 0 ? lead : indent}- `;
        if (typeof child === "string") add(() => start + scalar(child));
        else write(child, start, `${indent}  `);
      }
    } else if (isObject(item)) {
      for (const [i, [key, child]] of Object.entries(item).entries()) {
        const start = `${i === 0 ? lead : indent}${key}:`;
        if (isNested(child)) add(() => (typeof child === "string" ? `${start} |` : start));
        write(child, isNested(child) ? `${indent}  ` : `${start} `, `${indent}  `);
      }
    }
  }
  write(value, "", "");
  return { lines, total };
}

export function isNested(value: Json): boolean {
  if (typeof value === "string") return value.trimEnd().includes("\n");
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}
