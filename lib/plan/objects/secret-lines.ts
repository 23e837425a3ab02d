// The line diff of a text that holds secrets. A line with any part of a secret is hidden after its key, since the
// rest of the line may be the same secret in a spelling that no mask knows.

import { editsBetween, matchesOutside } from "../../apply/difference/align.ts";
import { groupBy } from "../../base/json.ts";
import type { Span } from "../../secrets/credentials.ts";
import { HIDDEN } from "../../secrets/texts.ts";
import { hunksOf, splitLines } from "./lines.ts";

export type SecretText = { readonly text: string; readonly spans: readonly Span[] };

export type SecretDiff = {
  readonly lines: string[];
  /** Whether any line that differs is shown. */
  readonly showsEdit: boolean;
  /** What is hidden of each text. */
  readonly old: Span[];
  readonly next: Span[];
};

/** `shown` is the number of characters that may be shown, if the rest is hidden. */
type Line = { readonly text: string; readonly start: number; shown?: number };

/** `password: `, `- "token": ` or `export KEY=`. A run of base64 that ends in `=` is no key. */
const KEY = /^\s*(?:- +|export +)?["']?[\w.-]{1,64}["']?(?::\s+|\s*=\s*(?=[^\s=]))/;
/** A line of a value that is wrapped, perhaps in quotes or in a comment. */
const WRAPPED = /^[\s#"']*[\w+/=-]+(?:\\n)?["',\s\\+]*$/;

export function diffSecretLines(oldText: SecretText, newText: SecretText): SecretDiff {
  const [oldLines, newLines] = splitLines(oldText.text, newText.text);
  const edits = editsBetween(oldLines, newLines);
  const old = markedLines(oldLines, oldText.spans);
  const next = markedLines(newLines, newText.spans);
  for (const { oldIndex, newIndex } of matchesOutside(edits, old.length)) {
    const before = old[oldIndex];
    const after = next[newIndex];
    if (!before || !after) continue;
    if (after.shown !== undefined) hide(before, after.shown);
    if (before.shown !== undefined) hide(after, before.shown);
  }

  const removed = edits.map(({ oldStart, oldEnd }) => old.slice(oldStart, oldEnd));
  const added = edits.map(({ newStart, newEnd }) => next.slice(newStart, newEnd));
  for (const line of [...counterpartsOf(added, removed), ...counterpartsOf(removed, added)])
    hide(line, line.text.length);
  return {
    lines: hunksOf(edits, old.map(shownOf), next.map(shownOf)),
    showsEdit: [...removed, ...added].some((lines) => lines.some((line) => !isHidden(line))),
    old: hiddenSpans(old),
    next: hiddenSpans(next),
  };
}

const isHidden = (line: Line) => line.shown !== undefined;
const shownOf = ({ text, shown }: Line) => (shown === undefined ? text : text.slice(0, shown) + HIDDEN);
const keyOf = ({ text }: Line) => KEY.exec(text)?.[0].trim() ?? "";
/** The key, or else the first word, as in `listen 80;`. */
const subjectOf = (line: Line) => keyOf(line) || (/^\s*([a-z_]+) /.exec(line.text)?.[1] ?? "");

/** Leaves the line's key if that ends before `secretStart`, and otherwise its indentation. */
function hide(line: Line, secretStart: number): void {
  const indentation = line.text.search(/\S/);
  if (indentation === -1) return;
  const key = KEY.exec(line.text)?.[0].length ?? indentation;
  line.shown = Math.min(line.shown ?? key, key <= secretStart ? key : indentation);
}

function markedLines(texts: readonly string[], spans: readonly Span[]): Line[] {
  let start = 0;
  const lines = texts.map((text): Line => {
    const line = { text, start };
    start += text.length + 1;
    return line;
  });
  const waiting = spans.toSorted((a, b) => b.start - a.start);
  let hiddenUntil = 0;
  for (const line of lines) {
    if (hiddenUntil > line.start) hide(line, 0);
    for (
      let span = waiting.at(-1);
      span && span.start <= line.start + line.text.length;
      span = waiting.at(-1)
    ) {
      hide(line, span.start - line.start);
      hiddenUntil = Math.max(hiddenUntil, span.end);
      waiting.pop();
    }
  }
  // The last line of a wrapped key is often too short to be recognised alone.
  for (const order of [lines, lines.toReversed()])
    for (const [i, line] of order.entries()) {
      const before = order[i - 1];
      if (before && isHidden(before) && WRAPPED.test(before.text) && WRAPPED.test(line.text)) hide(line, 0);
    }
  return lines;
}

/**
 * A secret that only one side has most likely replaces a value that was secret too, though no Secret holds that value.
 * Gives the lines of the `other` side that could be it. Both arguments have the lines of each edit.
 */
function counterpartsOf(side: readonly Line[][], other: readonly Line[][]): Line[] {
  const lone = side.map((lines, i) => {
    const opposite = groupBy((other[i] ?? []).filter(isHidden), subjectOf);
    return [...groupBy(lines.filter(isHidden), subjectOf)].flatMap(([subject, { length }]) =>
      length > (opposite.get(subject)?.length ?? 0) ? [subject] : [],
    );
  });
  const subjects = new Set(lone.flat());
  if (subjects.size === 0) return [];
  return other.flatMap((lines, i) => {
    const replaced = new Set(side[i]?.filter((line) => !isHidden(line)).map(subjectOf));
    return lines.filter((line) => {
      const subject = subjectOf(line);
      if (subject === "" || subjects.has(subject)) return true;
      return !!lone[i]?.length && !replaced.has(subject);
    });
  });
}

function hiddenSpans(lines: readonly Line[]): Span[] {
  return lines.flatMap(({ text, start, shown }) =>
    shown === undefined ? [] : { start: start + shown, end: start + text.length },
  );
}
