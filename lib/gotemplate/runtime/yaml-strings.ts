import { booleanScalar, isNullScalar, numberScalar } from "../../kube/yaml/yaml-scalars.ts";
import { codeOf, hex } from "./utf8.ts";

// How Go's YAML writer spells a string.

const FOLD_AFTER_COLUMN = 80;

const UNPRINTABLE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const NEEDS_ESCAPE = /[^ -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]|["\\]/gu;
const LOOKS_LIKE_SYNTAX = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;
const SEXAGESIMAL = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt](?:[01]?\d|2[0-3])(?::[0-5]?\d){2}(?:[.,]\d+)?(?:Z|[-+]\d\d:\d\d)| +(?:[01]?\d|2[0-3])(?::[0-5]?\d){2}(?:[.,]\d+)?)?$/;

const ESCAPED_CHARACTERS = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029';
const ESCAPE_LETTERS = '0abtnvfre"\\NLP';

function isTimestamp(text: string): boolean {
  const [, year, month, day] = TIMESTAMP.exec(text) ?? [];
  const date = new Date(Date.UTC(2000 + (Number(year) % 400), Number(month) - 1, Number(day)));
  return date.getUTCMonth() === Number(month) - 1;
}

function readsAsAnotherType(text: string): boolean {
  if (isNullScalar(text) || booleanScalar(text) !== undefined) return true;
  if (!/^[-+.\d]/.test(text)) return false;
  return numberScalar(text) !== undefined || SEXAGESIMAL.test(text) || isTimestamp(text);
}

function escapeCharacter(character: string): string {
  const code = codeOf(character);
  const [prefix, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${ESCAPE_LETTERS[ESCAPED_CHARACTERS.indexOf(character)] ?? prefix + hex(code, digits).toUpperCase()}`;
}

/** The string on one line, quoted if it must be. */
export function inlineString(text: string): string {
  if (text.includes("\n") || UNPRINTABLE.test(text) || readsAsAnotherType(text)) {
    return `"${text.replace(NEEDS_ESCAPE, escapeCharacter)}"`;
  }
  return LOOKS_LIKE_SYNTAX.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function literalBlock(text: string, indent: string): string {
  const depthHint = /^[ \n]/.test(text) ? "2" : "";
  const chomping = !text.endsWith("\n") ? "-" : text === "\n" || text.endsWith("\n\n") ? "+" : "";
  const lines = text.replace(/\n$/, "").split("\n");
  return `|${depthHint}${chomping}\n${lines.map((line) => line && indent + line).join("\n")}`;
}

/** Breaks the line at each space that lies past the fold. Only double quotes can break within a run of spaces. */
function fold(line: string, column: number, indent: string): string {
  if (column + line.length <= FOLD_AFTER_COLUMN) return line;
  const margin = /^["']/.test(line) ? 1 : 0;
  let lineStart = -column;
  return line.replace(/ +/g, (spaces, at: number) => {
    const isInside = at > margin && at < line.length - 1 - margin;
    const canBreak = isInside && (spaces.length === 1 || line.startsWith('"'));
    if (!canBreak || at - lineStart <= FOLD_AFTER_COLUMN) return spaces;
    const resumed = indent + (spaces.length > 1 ? "\\" : "");
    lineStart = at + 1 - resumed.length;
    return `\n${resumed}${spaces.slice(1)}`;
  });
}

/** The string as a value that starts at `column`, and whose further lines start with `indent`. */
export function blockString(text: string, column: number, indent: string): string {
  const isLiteral = text.includes("\n") && !UNPRINTABLE.test(text) && !/ (?:\n|$)/.test(text);
  return isLiteral ? literalBlock(text, indent) : fold(inlineString(text), column, indent);
}
