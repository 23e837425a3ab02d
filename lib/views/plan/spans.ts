import { type Edit, editsBetween } from "../../apply/difference/align.ts";

/** The `same` and `removed` spans spell the old text. The `same` and `added` spans spell the new one. */
export type Span = { readonly kind: "same" | "removed" | "added"; readonly text: string };

type Replace = (removed: string, added: string) => void;

// A word, or any other single character.
const TOKEN = /[\p{L}\p{N}\p{M}]+|./gsu;
/** An edit this long, such as one in base64, is compared again by character. */
const LONG_EDIT = 200;
/** With more edits than this, two long words have characters in common only by chance. */
const MAX_SMALL_EDITS = 40;

/** Compares two texts word by word, in bounded time. Where both differ, the removed span precedes the added one. */
export function spansBetween(old: string, next: string): Span[] {
  const spans: Span[] = [];
  function add(kind: Span["kind"], text: string): void {
    const before = spans.at(-1)?.kind === kind ? spans.pop() : undefined;
    if (before || text !== "") spans.push({ kind, text: (before?.text ?? "") + text });
  }
  function addEdits(
    before: readonly string[],
    after: readonly string[],
    edits: readonly Edit[],
    replace: Replace,
  ) {
    let done = 0;
    for (const { oldStart, oldEnd, newStart, newEnd } of edits) {
      add("same", before.slice(done, oldStart).join(""));
      replace(before.slice(oldStart, oldEnd).join(""), after.slice(newStart, newEnd).join(""));
      done = oldEnd;
    }
    add("same", before.slice(done).join(""));
  }
  const replace: Replace = (removed, added) => {
    add("removed", removed);
    add("added", added);
  };
  const replaceFinely: Replace = (removed, added) => {
    if (Math.min(removed.length, added.length) < LONG_EDIT) return replace(removed, added);
    const before = [...removed];
    const after = [...added];
    const edits = editsBetween(before, after);
    const [first] = edits;
    const last = edits.at(-1);
    const isChance = first && last && edits.length > MAX_SMALL_EDITS;
    addEdits(
      before,
      after,
      isChance ? [{ ...first, oldEnd: last.oldEnd, newEnd: last.newEnd }] : edits,
      replace,
    );
  };
  const before = old.match(TOKEN) ?? [];
  const after = next.match(TOKEN) ?? [];
  addEdits(before, after, editsBetween(before, after), replaceFinely);
  return spans;
}

/** A part of the old text, and what stands there in the new one. The two are equal where nothing changed. */
export type Stretch = { readonly old: string; readonly next: string };

/** `spansBetween`, with each removal and the addition that follows it as one stretch. */
export function stretchesBetween(old: string, next: string): Stretch[] {
  const spans = spansBetween(old, next);
  return spans.flatMap(({ kind, text }, i) => {
    if (kind === "same") return { old: text, next: text };
    const after = spans[i + 1];
    if (kind === "removed") return { old: text, next: after?.kind === "added" ? after.text : "" };
    return spans[i - 1]?.kind === "removed" ? [] : { old: "", next: text };
  });
}
