import { isList, isObject, type Json, stringifyJson } from "../../base/json.ts";
import { printable, unicodeEscape } from "../../base/printable.ts";
import { counted } from "../common/text.ts";
import { type Stretch, stretchesBetween } from "./spans.ts";
import { asInEditor, withUnseenEscaped } from "./white-space.ts";

/** A map or a list that is longer as JSON is laid out on several lines. */
export const VALUE_WIDTH = 100;
/** Two versions of a text are shown whole up to this length. */
export const PAIR_WIDTH = 160;
/** The most that is shown of a text that is new or gone as a whole. */
const WHOLE_WIDTH = 1600;
/** The characters that are shown on each side of a difference. */
const CONTEXT = 30;
/** A row of excerpts ends once it is this long. */
const ROW_WIDTH = 200;

/** Like `printable`, but also escapes bidirectional controls, invisible characters and Unicode line breaks. */
export function visible(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return printable(text).replace(/[\p{Bidi_Control}\u2028\u2029\u200b\ufeff]/gu, unicodeEscape);
}

export function clip(text: string, width: number): string {
  if (text.length <= width) return text;
  return `${headOf(text, width - 3)}...`;
}

const headOf = (text: string, length: number) => text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
const tailOf = (text: string, length: number) => text.slice(-length).replace(/^[\udc00-\udfff]/, "");

/** For a text that differs as a whole. If it is very long, its middle is left out and counted. */
export function shorten(text: string, width = WHOLE_WIDTH): string {
  if (text.length <= width + 2 * CONTEXT) return text;
  const head = headOf(text, width * 0.75);
  const tail = tailOf(text, width * 0.25);
  return `${head}...(${counted(text.length - head.length - tail.length, "more character")})...${tail}`;
}

/** Every place where two texts differ, with `...` for the long parts that they share. Many places take several rows. */
export function excerpts(old: string, next: string): Stretch[] {
  if (old === next || Math.max(old.length, next.length) <= PAIR_WIDTH)
    return [{ old: clip(old, PAIR_WIDTH), next: clip(next, PAIR_WIDTH) }];
  const rows: Stretch[] = [];
  let row = { old: "", next: "" };
  const add = (before: string, after = before) => {
    row = { old: row.old + before, next: row.next + after };
  };
  const stretches = stretchesBetween(old, next);
  for (const [i, stretch] of stretches.entries()) {
    const { old: same } = stretch;
    const isLong = same.length > 3 * CONTEXT;
    if (same !== stretch.next)
      add(shorten(stretch.old, WHOLE_WIDTH / 2), shorten(stretch.next, WHOLE_WIDTH / 2));
    else if (i === 0) add(isLong ? `...${tailOf(same, CONTEXT)}` : same);
    else if (i === stretches.length - 1) add(isLong ? `${headOf(same, CONTEXT)}...` : same);
    else if (Math.max(row.old.length, row.next.length) < ROW_WIDTH)
      add(isLong ? `${headOf(same, CONTEXT)}...${tailOf(same, CONTEXT)}` : same);
    else {
      add(`${headOf(same, CONTEXT)}...`);
      rows.push(row);
      row = { old: "", next: "" };
      add(`...${tailOf(same, CONTEXT)}`);
    }
  }
  return [...rows, row];
}

/** The first `most` lines of a value, laid out like YAML, and how many it has in all. */
export function valueLines(value: Json, most: number): { lines: string[]; total: number } {
  const lines: string[] = [];
  let total = 0;
  const add = (line: () => string) => total++ < most && lines.push(line());
  const scalar = (item: Json) => shorten(visible(withUnseenEscaped(stringifyJson(item))));

  /** `lead` starts the first line, and `indent` the others. */
  function write(item: Json, lead: string, indent: string): void {
    if (!isNested(item)) {
      add(() => lead + scalar(item));
    } else if (typeof item === "string") {
      for (const line of item.replace(/\n$/, "").split("\n"))
        add(() => indent + shorten(visible(withUnseenEscaped(asInEditor(line)))));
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
