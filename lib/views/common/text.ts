import { printable } from "../../base/printable.ts";

/** Stands in a plan in place of a revision. No ref can have this name. */
export const WORKING_TREE = "the working tree";

export function shortRevision(revision: string): string {
  return /^[\da-f]{40}$/.test(revision) ? revision.slice(0, 7) : revision;
}

export function shortTime(time: string): string {
  return time.replace(/\.\d+Z$/, "Z");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const LIST_WIDTH = 110;

/** Breaks a long list after its commas and semicolons. Each line but the first starts with `indent`. */
export function wrapList(text: string, indent = "  "): string[] {
  const lines: string[] = [];
  for (const part of text.split(/(?<=[,;]) /)) {
    const last = lines.pop();
    if (last === undefined) lines.push(part);
    else if (last.length + part.length < LIST_WIDTH) lines.push(`${last} ${part}`);
    else lines.push(last, indent + part);
  }
  return lines;
}

// One long cell must not push every other row off the screen.
const WIDEST_PADDING = 72;

/** Aligned columns. Cells come from repositories and requests, so control characters are spelled out. */
export function table(rows: readonly (readonly string[])[], indent = ""): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach(({ length }, column) => {
      widths[column] = Math.max(widths[column] ?? 0, length > WIDEST_PADDING ? 0 : length);
    });
  return cells.map(
    (row) =>
      indent +
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
  );
}
