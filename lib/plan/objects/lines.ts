import { type Edit, editsBetween } from "../../apply/difference/align.ts";

const CONTEXT = 2;

export function isMultiline(text: string): boolean {
  const end = text.indexOf("\n");
  return end !== -1 && end < text.length - 1;
}

/** The hunks of a unified diff, complete. */
export function diffLines(oldText: string, newText: string): string[] {
  const [old, next] = splitLines(oldText, newText);
  return hunksOf(editsBetween(old, next), old, next);
}

/** If only one text ends in a line break, that text gets an empty last line. */
export function splitLines(oldText: string, newText: string): [string[], string[]] {
  const bothEnd = oldText.endsWith("\n") && newText.endsWith("\n");
  const split = (text: string) => (bothEnd ? text.slice(0, -1) : text).split("\n");
  return [split(oldText), split(newText)];
}

export function hunksOf(edits: readonly Edit[], old: readonly string[], next: readonly string[]): string[] {
  return groupNearby(edits).flatMap((group) => hunk(group, old, next));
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
