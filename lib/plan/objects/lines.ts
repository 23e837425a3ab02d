import { type Edit, editsBetween } from "../../apply/difference/align.ts";

const CONTEXT = 2;
const MAX_LINES = 400;
const MAX_WIDTH = 1000;

/** The hunks of a unified diff. If the diff is huge, a last `@@` line counts the lines left out. */
export function diffLines(oldText: string, newText: string): string[] {
  const bothEnd = oldText.endsWith("\n") && newText.endsWith("\n");
  const split = (text: string) => (bothEnd ? text.slice(0, -1) : text).split("\n");
  const old = split(oldText);
  const next = split(newText);
  const lines = groupNearby(editsBetween(old, next)).flatMap((edits) => hunk(edits, old, next));
  const shown = lines
    .slice(0, MAX_LINES)
    .map((line) => (line.length > MAX_WIDTH ? `${line.slice(0, MAX_WIDTH)}…` : line));
  return lines.length > MAX_LINES ? [...shown, `@@ ${lines.length - MAX_LINES} more lines @@`] : shown;
}

function groupNearby(edits: readonly Edit[]): Edit[][] {
  const groups: Edit[][] = [];
  for (const edit of edits) {
    const group = groups.at(-1);
    const last = group?.at(-1);
    if (group && last && edit.oldStart - last.oldEnd <= 2 * CONTEXT) group.push(edit);
    else groups.push([edit]);
  }
  return groups;
}

function hunk(edits: readonly Edit[], old: readonly string[], next: readonly string[]): string[] {
  const first = edits[0];
  const last = edits.at(-1);
  if (!first || !last) return [];
  const before = Math.min(CONTEXT, first.oldStart);
  const after = Math.min(CONTEXT, old.length - last.oldEnd);
  const range = (start: number, end: number) => `${start - before + 1},${end - start + before + after}`;
  const marked = (mark: string, lines: readonly string[], start: number, end: number) =>
    lines.slice(start, end).map((line) => mark + line);
  return [
    `@@ -${range(first.oldStart, last.oldEnd)} +${range(first.newStart, last.newEnd)} @@`,
    ...marked(" ", old, first.oldStart - before, first.oldStart),
    ...edits.flatMap((edit, i) => [
      ...marked("-", old, edit.oldStart, edit.oldEnd),
      ...marked("+", next, edit.newStart, edit.newEnd),
      ...marked(" ", old, edit.oldEnd, edits[i + 1]?.oldStart ?? edit.oldEnd + after),
    ]),
  ];
}
