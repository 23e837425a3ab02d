import { editsBetween } from "../../apply/difference/align.ts";

/** The `same` and `removed` spans spell the old text. The `same` and `added` spans spell the new one. */
export type Span = { readonly kind: "same" | "removed" | "added"; readonly text: string };

// A word, or any other single character. A long word, such as a digest or base64, is compared in pieces.
const TOKEN = /[\p{L}\p{N}\p{M}]{1,64}|./gsu;

/** Compares two texts word by word, in bounded time. Where both differ, the removed span precedes the added one. */
export function spansBetween(old: string, next: string): Span[] {
  const before = old.match(TOKEN) ?? [];
  const after = next.match(TOKEN) ?? [];
  const spans: Span[] = [];
  const add = (kind: Span["kind"], tokens: readonly string[]) => {
    if (tokens.length > 0) spans.push({ kind, text: tokens.join("") });
  };
  let done = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of editsBetween(before, after)) {
    add("same", before.slice(done, oldStart));
    add("removed", before.slice(oldStart, oldEnd));
    add("added", after.slice(newStart, newEnd));
    done = oldEnd;
  }
  add("same", before.slice(done));
  return spans;
}
