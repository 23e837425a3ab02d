import { codeOf, fromBytes, hex, isAscii, strayByte, toBytes } from "./utf8.ts";

// Go's spelling of numbers and strings, in both directions.

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const DECIMAL_FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const HEX_FLOAT = /^([-+]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i;
const MAX_DIGITS = 400;

/** Drops the underscores between digits. Any other underscore stays, and makes the number invalid. */
function withoutSeparators(text: string): string {
  if (!text.includes("_")) return text;
  const isHex = /^[-+]?0x/i.test(text);
  return text.replace(isHex ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=[\dbo])_(?=\d)/gi, "");
}

/** An integer of any size, in the base that its prefix names. A leading 0 means octal. */
export function parseInteger(text: string): bigint | undefined {
  if (text.length > MAX_DIGITS) return undefined;
  const [, sign, digits] = INTEGER.exec(withoutSeparators(text)) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  return sign === "-" ? -magnitude : magnitude;
}

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function parseFloat64(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[-+]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const plain = withoutSeparators(text);
  let value = DECIMAL_FLOAT.test(plain) ? Number(plain) : Number.NaN;
  const [, sign, whole, fraction = "", power] = HEX_FLOAT.exec(plain) ?? [];
  if (whole !== undefined) {
    value = Number(`0x${whole}${fraction}`) * 2 ** (Number(power) - 4 * fraction.length);
    if (sign === "-") value = -value;
  }
  return Number.isFinite(value) ? value : undefined;
}

const ESCAPE_LETTERS = "abfnrtv\\";
const ESCAPED_CHARACTERS = "\x07\b\f\n\r\t\v\\";
const ESCAPE = /\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;

export function isCodePoint(code: number): boolean {
  return code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

function readEscape(sequence: string, delimiter: string): { code: number; isByte: boolean } | undefined {
  const letter = sequence.charAt(1);
  if (sequence.length === 2) {
    const character = letter === delimiter ? letter : ESCAPED_CHARACTERS[ESCAPE_LETTERS.indexOf(letter)];
    return character === undefined ? undefined : { code: codeOf(character), isByte: false };
  }
  const code = letter <= "3" ? Number.parseInt(sequence.slice(1), 8) : Number.parseInt(sequence.slice(2), 16);
  return isCodePoint(code) ? { code, isByte: sequence.length === 4 } : undefined;
}

/** The value of a `"..."` or raw literal, or undefined if an escape is wrong. */
export function unquote(literal: string): string | undefined {
  const body = literal.slice(1, -1);
  if (literal.startsWith("`")) return body.replaceAll("\r", "");
  let valid = true;
  const text = body.replace(ESCAPE, (sequence) => {
    const found = readEscape(sequence, '"');
    if (!found) valid = false;
    const code = found?.code ?? 0;
    return found?.isByte ? fromBytes(Buffer.of(code)) : String.fromCodePoint(code);
  });
  if (!valid) return undefined;
  return isAscii(text) ? text : fromBytes(toBytes(text));
}

/** The code point of a `'x'` literal. */
export function parseCharacter(literal: string): number | undefined {
  const body = literal.slice(1, -1);
  if (!body.startsWith("\\")) return [...body].length === 1 ? codeOf(body) : undefined;
  return body.match(ESCAPE)?.[0] === body ? readEscape(body, "'")?.code : undefined;
}

export function isPrintable(character: string): boolean {
  return character < "\x7f" ? character >= " " : /[\p{L}\p{M}\p{N}\p{P}\p{S}]/u.test(character);
}

/** Go's `%q`, or `%+q` if `asciiOnly`. */
export function quote(text: string, delimiter = '"', asciiOnly = false): string {
  const body = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    if (character === delimiter) return `\\${character}`;
    const letter = ESCAPE_LETTERS[ESCAPED_CHARACTERS.indexOf(character)];
    if (letter !== undefined) return `\\${letter}`;
    const code = codeOf(character);
    if (isPrintable(character) && (code < 0x80 || !asciiOnly)) return character;
    const byte = code < 0x80 ? code : strayByte(code);
    if (byte !== undefined) return `\\x${hex(byte, 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return delimiter + body + delimiter;
}
