// What two versions of a JSON or YAML text differ in, besides the values of their fields.

import { pairByLikeness } from "../../../apply/difference/likeness.ts";
import { remember } from "../../../base/concurrency.ts";
import { equal, isList, isObject, type Json, own, stringifyJson } from "../../../base/json.ts";
import type { Embedded } from "../../model/resource.ts";
import type { EmbeddedSides, Side } from "./read.ts";

const COMMENT = /#[^\r\n]*/g;
const COMMENT_LINE = /\r?\n[ \t]*#[^\r\n]*|^#[^\r\n]*\r?\n|[ \t]?#[^\r\n]*/g;
const ANCHOR_OR_TAG = /[&!]\S+/g;
/** Without quotes, some reader of YAML takes these for a boolean, a null, a number, a date, an alias or a merge. */
const NEEDS_QUOTES =
  /^(?:y|n|yes|no|on|off|true|false|null|~|<<|\.inf|\.nan|[-+.]?\d[\da-fxo_.:+ tz-]*|\*.+)$/i;

export function differencesBesides({ old, next }: EmbeddedSides): Embedded["besides"] {
  const oldGaps = gapsOf(old);
  const newGaps = gapsOf(next);
  const commentsIn = (gaps: readonly string[]) => gaps.flatMap((gap) => gap.match(COMMENT) ?? []);
  const found: Embedded["besides"][number][] = [];
  if (!equal(commentsIn(oldGaps), commentsIn(newGaps))) found.push("comments");
  if (isRestyled(quotesIn(old), quotesIn(next))) found.push("quotes");
  if (!equal(anchorsIn(old, oldGaps), anchorsIn(next, newGaps))) found.push("anchors");
  if (hasOtherKeyOrder(old.value, next.value)) found.push("key order");
  const isUnexplained = found.length === 0 && equal(old.value, next.value);
  if (isUnexplained || isRestyled(stylesOf(old, oldGaps), stylesOf(next, newGaps))) found.push("formatting");
  return found;
}

/** What stands before each token, and after the last: punctuation, white space and comments. */
function gapsOf({ text, tokens }: Side): string[] {
  return [...tokens, undefined].map((token, i) => text.slice(tokens[i - 1]?.end ?? 0, token?.start));
}

/** Each anchor and tag, with the key or the item before it. */
function anchorsIn({ tokens }: Side, gaps: readonly string[]): Json[] {
  return gaps.flatMap((gap, i) =>
    (gap.replace(COMMENT, "").match(ANCHOR_OR_TAG) ?? []).map((mark) => [tokens[i - 1]?.value ?? null, mark]),
  );
}

function hasOtherKeyOrder(old: Json | undefined, next: Json | undefined): boolean {
  if (isList(old) && isList(next))
    return pairByLikeness(old, next).some(({ oldIndex = -1, newIndex = -1 }) =>
      hasOtherKeyOrder(old[oldIndex], next[newIndex]),
    );
  if (!isObject(old) || !isObject(next)) return false;
  const shared = Object.keys(old).filter((key) => Object.hasOwn(next, key));
  return (
    !equal(
      shared,
      Object.keys(next).filter((key) => Object.hasOwn(old, key)),
    ) || shared.some((key) => hasOtherKeyOrder(own(old, key), own(next, key)))
  );
}

/** For each thing that can be written in several ways, how often the text writes it in each way. */
type Styles = Map<string, Map<string, number>>;

function counterOf(styles: Styles): (thing: string, style: string) => void {
  return (thing, style) => {
    const counts = remember(styles, thing, () => new Map<string, number>());
    counts.set(style, (counts.get(style) ?? 0) + 1);
  };
}

/** The things are the texts whose meaning depends on their quotes. */
function quotesIn({ text, tokens }: Side): Styles {
  const styles: Styles = new Map();
  const count = counterOf(styles);
  for (const { start, value } of tokens)
    if (typeof value === "string" && NEEDS_QUOTES.test(value))
      count(value, /["'|>]/.test(text.charAt(start)) ? "quoted" : "plain");
  return styles;
}

/** The things are each scalar, the gap between each two neighbours, and the ends of lines. */
function stylesOf({ text, tokens }: Side, gaps: readonly string[]): Styles {
  const styles: Styles = new Map();
  const count = counterOf(styles);
  // A field's value goes by its key, so that the gaps around it are still compared when the value changes.
  const names = tokens.map(({ value, isKey }, i) => {
    const before = tokens[i - 1];
    if (isKey) return `${value}:`;
    return before?.isKey ? `${before.value}=` : stringifyJson(value);
  });
  const bare = gaps.map((gap) => gap.replace(COMMENT_LINE, ""));
  for (const [i, gap] of bare.entries()) count(`${names[i - 1]}\n${names[i]}`, gap);
  for (const { start, end, value, isKey } of tokens)
    count(`${isKey} ${stringifyJson(value)}`, text.slice(start, end));
  const padded = bare.filter((gap) => /[ \t]\r?\n/.test(gap)).length;
  count("ends of lines", `${padded} ${text.includes("\r")} ${text.endsWith("\n")}`);
  return styles;
}

/** An added or a removed field changes a count one way only. Writing a thing in another way lowers one and raises one. */
function isRestyled(old: Styles, next: Styles): boolean {
  const hasMore = (a: ReadonlyMap<string, number>, b: ReadonlyMap<string, number>) =>
    [...a].some(([style, count]) => count > (b.get(style) ?? 0));
  return [...old].some(([thing, before]) => {
    const after = next.get(thing);
    return !!after && hasMore(before, after) && hasMore(after, before);
  });
}
