import { quote } from "../runtime/literals.ts";
import { type Span, syntaxFailure } from "./syntax.ts";

type Kind = "text" | "symbol" | "word" | "field" | "variable" | "number" | "character" | "string" | "end";

export type Token = Span & {
  readonly kind: Kind;
  readonly text: string;
  /** Whether white space comes before it, which tells `$x .a` from `$x.a`. */
  readonly spaced: boolean;
};

const REAL =
  /[-+]?(?:0[xX][\da-fA-F_]*(?:\.[\da-fA-F_]*)?(?:[pP][-+]?[\d_]*)?|0[oObB][\d_]*|[\d_]*(?:\.[\d_]*)?(?:[eE][-+]?[\d_]*)?)i?/y;
const ASCII_NAME = /\w*/y;
const SYMBOL = /:=|[=|(),]/y;
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;

function isSpace(character: string | undefined): boolean {
  return character === " " || character === "\n" || character === "\t" || character === "\r";
}

/** Where a match of the sticky `pattern` at `start` ends, or -1. */
function matchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

function nameEnd(text: string, start: number): number {
  const end = matchEnd(ASCII_NAME, text, start);
  // Unicode classes take long to compile, and few templates need them.
  return text.charCodeAt(end) > 0x7f ? matchEnd(/[\p{L}\p{Nd}_]*/uy, text, end) : end;
}

function quotedEnd(text: string, start: number): number {
  const delimiter = text[start];
  for (let i = start + 1; i < text.length; i++) {
    if (text[i] === delimiter) return i + 1;
    if (delimiter === "`") continue;
    if (text[i] === "\\") i++;
    if (text[i] === "\n") break;
  }
  const what = delimiter === "'" ? "character constant" : "quoted string";
  throw syntaxFailure(text, start, `unterminated ${what}`);
}

function numberEnd(text: string, start: number): number {
  let end = matchEnd(REAL, text, start);
  if (text[end] === "+" || text[end] === "-") end = matchEnd(REAL, text, end);
  if (nameEnd(text, end) > end) throw syntaxFailure(text, start, "bad number syntax");
  return end;
}

function scan(text: string, start: number): [Kind, number] {
  const first = text.charAt(start);
  if (first === '"' || first === "`") return ["string", quotedEnd(text, start)];
  if (first === "'") return ["character", quotedEnd(text, start)];
  if (/^(?:[-+\d]|\.\d)/.test(text.slice(start, start + 2))) return ["number", numberEnd(text, start)];
  const symbolEnd = matchEnd(SYMBOL, text, start);
  if (symbolEnd >= 0) return ["symbol", symbolEnd];

  const kind = first === "." ? "field" : first === "$" ? "variable" : "word";
  const end = nameEnd(text, kind === "word" ? start : start + 1);
  if (end === start || matchEnd(AFTER_NAME, text, end) < 0) {
    throw syntaxFailure(text, end, `bad character ${quote(text.charAt(end))}`);
  }
  return [kind === "field" && end === start + 1 ? "symbol" : kind, end];
}

/** Where the text goes on if an action closes at `at`, past any space that ` -}}` trims. Otherwise -1. */
function afterClose(text: string, at: number): number {
  if (text.startsWith("}}", at)) return at + 2;
  if (!isSpace(text[at]) || !text.startsWith("-}}", at + 1)) return -1;
  let next = at + 4;
  while (isSpace(text[next])) next++;
  return next;
}

function skipComment(text: string, start: number): number {
  const end = text.indexOf("*/", start + 2);
  if (end < 0) throw syntaxFailure(text, start, "unclosed comment");
  const next = afterClose(text, end + 2);
  if (next < 0) throw syntaxFailure(text, end, "comment ends before closing delimiter");
  return next;
}

function readAction(text: string, open: number, inside: number, tokens: Token[]): number {
  tokens.push({ kind: "symbol", text: "{{", start: open, end: inside, spaced: false });
  for (let start = inside; start < text.length; ) {
    const spaced = isSpace(text[start - 1]);
    const next = afterClose(text, start);
    if (next >= 0) {
      tokens.push({ kind: "symbol", text: "}}", start, end: next, spaced });
      return next;
    }
    if (isSpace(text[start])) {
      start++;
    } else {
      const [kind, end] = scan(text, start);
      tokens.push({ kind, text: text.slice(start, end), start, end, spaced });
      start = end;
    }
  }
  throw syntaxFailure(text, open, "unclosed action");
}

/** Splits a template into tokens. Comments and trimmed space leave none. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < text.length; ) {
    const open = text.indexOf("{{", start);
    const trims = open >= 0 && text[open + 2] === "-" && isSpace(text[open + 3]);
    let end = open < 0 ? text.length : open;
    while (trims && end > start && isSpace(text[end - 1])) end--;
    if (end > start) tokens.push({ kind: "text", text: text.slice(start, end), start, end, spaced: false });
    if (open < 0) break;
    const inside = open + (trims ? 4 : 2);
    start = text.startsWith("/*", inside)
      ? skipComment(text, inside)
      : readAction(text, open, inside, tokens);
  }
  return tokens;
}
