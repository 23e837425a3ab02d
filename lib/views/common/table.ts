import { printable } from "../../base/printable.ts";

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
