import { invalidInput } from "../../../base/failure.ts";

export type Literal = null | boolean | bigint | number | string | Uint8Array;

/** A `symbol` is an operator or a bracket. A `field` is a name in backticks. */
export type Token =
  | { readonly kind: "name" | "field" | "symbol"; readonly text: string }
  | { readonly kind: "literal"; readonly value: Literal; readonly isUnsigned?: boolean };

const BLANK = /(?:\s+|\/\/[^\n]*)*/y;
const OPENING_QUOTE = /([bB]?)([rR]?)("""|'''|"|')/y;
const DOUBLE = /\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+/y;
const INTEGER = /(0x[\da-fA-F]+|\d+)([uU]?)/y;
const NAME = /[A-Za-z_]\w*/y;
const FIELD = /`([\w./ -]+)`/y;
const SYMBOL = /&&|\|\||[=!<>]=|[-+*/%!<>?:.,()[\]{}]/y;
const ESCAPE = /\\([xX][\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/s;

const WORDS = new Map<string, Literal>(Object.entries({ true: true, false: false, null: null }));
const CONTROLS = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }));
const MAX_CODE_POINT = 0x10ffff;

export function tokenize(source: string): Token[] {
  let position = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = position;
    const match = pattern.exec(source);
    position += match?.[0].length ?? 0;
    return match;
  }

  function quoted([, bytes, raw, quote = ""]: RegExpExecArray): Literal {
    const start = position;
    while (!source.startsWith(quote, position)) {
      if (position >= source.length || (quote.length === 1 && source[position] === "\n"))
        throw invalidInput("a quote is not closed");
      position += source[position] === "\\" && !raw ? 2 : 1;
    }
    const body = source.slice(start, position);
    position += quote.length;
    const parts = raw ? [body] : body.split(ESCAPE);
    const encoded = Buffer.concat(
      parts.map((part, i) => (i % 2 === 0 ? Buffer.from(part) : unescaped(part, Boolean(bytes)))),
    );
    return bytes ? encoded : encoded.toString();
  }

  function next(): Token {
    const opening = take(OPENING_QUOTE);
    if (opening) return { kind: "literal", value: quoted(opening) };
    const double = take(DOUBLE);
    if (double) return { kind: "literal", value: Number(double[0]) };
    const [, digits, suffix] = take(INTEGER) ?? [];
    if (digits) return { kind: "literal", value: BigInt(digits), isUnsigned: Boolean(suffix) };
    const name = take(NAME)?.[0];
    if (name && WORDS.has(name)) return { kind: "literal", value: WORDS.get(name) ?? null };
    if (name) return { kind: name === "in" ? "symbol" : "name", text: name };
    const field = take(FIELD)?.[1];
    if (field) return { kind: "field", text: field };
    const symbol = take(SYMBOL)?.[0];
    if (symbol) return { kind: "symbol", text: symbol };
    throw invalidInput(`character ${position + 1} is unexpected`);
  }

  const tokens: Token[] = [];
  for (take(BLANK); position < source.length; take(BLANK)) tokens.push(next());
  return tokens;
}

/** `code` is what follows a backslash. `\xff` is one byte in bytes, and one character in a string. */
function unescaped(code: string, isBytes: boolean): Buffer {
  if (code.length === 1) {
    const character = CONTROLS.get(code) ?? ("\\?\"'`".includes(code) ? code : undefined);
    if (character === undefined) throw invalidInput("a string has an invalid escape");
    return Buffer.from(character);
  }
  const point = /^\d/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16);
  if (point > MAX_CODE_POINT) throw invalidInput("a string has an invalid escape");
  return isBytes ? Buffer.of(point) : Buffer.from(String.fromCodePoint(point));
}
