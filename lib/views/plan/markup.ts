import { unicodeEscape } from "../../base/printable.ts";
import { clip, visible } from "./abbreviate.ts";
import type { Line } from "./lines.ts";

// Text from a repository goes into code, where no forge reads HTML, mentions, links or references.

const NAME_WIDTH = 253;
const SENTENCE_WIDTH = 1000;

/** What goes around a part of a document. */
export type Frame = { readonly open: string; readonly close: string };

export function heading(level: number, title: string): Frame {
  return { open: `${"#".repeat(level)} ${title}\n\n`, close: "" };
}

/** `summary` is HTML. */
export function fold(summary: string): Frame {
  return { open: `<details><summary>${summary}</summary>\n\n`, close: "</details>\n\n" };
}

export function fence(): Frame {
  return { open: "```diff\n", close: "```\n\n" };
}

export function code(raw: string): string {
  return codeOf(raw, NAME_WIDTH);
}

function codeOf(raw: string, width: number): string {
  const text = visible(clip(raw, width)).trim() || "(none)";
  if (!text.includes("`")) return `\`${text}\``;
  const ticks = "`".repeat(Math.max(...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${ticks} ${text} ${ticks}`;
}

/** For a table, where a `|` ends the cell even inside code. Forges disagree on a backslash before its escape. */
export function cellCode(raw: string): string {
  return code(raw)
    .replace(/\\(?=\|)/g, unicodeEscape)
    .replaceAll("|", "\\|");
}

/** For a part that is HTML, such as a fold's summary. */
export function htmlCode(raw: string): string {
  const text = visible(clip(raw, NAME_WIDTH)).trim() || "(none)";
  return `<code>${text.replace(/[^a-z\d ./\u0080-\uffff-]/gi, (mark) => `&#${mark.charCodeAt(0)};`)}</code>`;
}

// A word or a small number, which means nothing to any forge. Seven hex digits could name a commit.
const PLAIN_WORD =
  /^(?![a-f]{7})(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+)*(?:-[a-z]+)*(?:'s)?|[A-Z]|(?:API|CEL|CRD|HTML|IP|JSON|RBAC|YAML)s?|\d{1,6})$/;

const ENDS_IN_OPERATOR = /(?:^| )(?:[<>]=?|[=!]=|&&|\|\|)$/;

/** A call or a list, such as `all(c, c.ok)` or `['a', 'b']`, is one word. */
function wordsOf(text: string): string[] {
  const words = text.split(" ").filter(Boolean);
  const depthOf = (word = "") => word.split(/[([{]/).length - word.split(/[)\]}]/).length;
  const joined: string[] = [];
  for (let start = 0, end = 1; start < words.length; start = end++) {
    // A round bracket at a word's start belongs to the sentence.
    let depth = depthOf(words[start]?.replace(/^\(/, ""));
    while (depth > 0 && end < words.length) depth += depthOf(words[end++]);
    if (depth > 0) end = start + 1;
    joined.push(words.slice(start, end).join(" "));
  }
  return joined;
}

/**
 * A sentence that may quote a repository anywhere. Every word that is not plain goes into code.
 * It must not start a line, unless its first word is driftgate's own.
 */
export function sentence(raw: string): string {
  const parts: { opening: string; core: string; closing: string; isPlain: boolean }[] = [];
  for (const word of wordsOf(visible(clip(raw, SENTENCE_WIDTH)))) {
    // A bracket of the word's own, as in `size(x)`, stays in the code.
    const pattern = word.includes("(", 1) ? /^()(.+?)([,.;:]?)$/ : /^(\(?)(.+?)(\)?[,.;:]?)$/;
    const [, opening = "", core = word, closing = ""] = pattern.exec(word) ?? [];
    const last = parts.at(-1);
    const isOperand = !!last && !last.closing && !opening && ENDS_IN_OPERATOR.test(last.core);
    const isPlain = PLAIN_WORD.test(core) && !isOperand;
    if (last && !last.isPlain && !isPlain && !last.closing && !opening)
      Object.assign(last, { core: `${last.core} ${core}`, closing });
    else parts.push({ opening, core, closing, isPlain });
  }
  return parts
    .map(
      ({ opening, core, closing, isPlain }) =>
        opening + (isPlain ? core : codeOf(core, Number.POSITIVE_INFINITY)) + closing,
    )
    .join(" ");
}

/** The mark comes first, which is where `diff` highlighting looks. */
export function fencedLine({ level, mark, text }: Line): string {
  // Prow takes `/close` for a command even inside a fence, so no line may look like one, or like a fence.
  const guarded = text.replace(/^(\s*)(?=\/|```|~~~)/, "$1| ");
  return `${`${mark.padEnd(level === "detail" ? 5 : 3)} ${guarded}`.trimEnd()}\n`;
}

export function linkTo(url: string, title: string): string {
  const escaped = url.replace(/[^!-~]+|[<>()\\`]/g, (unsafe) =>
    Buffer.from(unsafe).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
  return `[${title}](${escaped})`;
}

export function bytes(text: string): number {
  return Buffer.byteLength(text);
}
