// A Go string is any bytes. Here a byte that is not valid UTF-8 is held as the lone surrogate U+DC00 + byte,
// so that cutting a character in two, or decoding binary base64, loses nothing.

const STRAY_BASE = 0xdc00;
const STRAY_BYTE = /[\udc80-\udcff]/u;
const NOT_ASCII = /[\u0080-\uffff]/;
const SEQUENCE_OR_STRAY =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

/** The byte that a code point stands for, if it stands for one. */
export function strayByte(code: number): number | undefined {
  return code >= STRAY_BASE + 0x80 && code <= STRAY_BASE + 0xff ? code - STRAY_BASE : undefined;
}

export function codeOf(character: string): number {
  return character.codePointAt(0) ?? 0;
}

export function toBytes(text: string): Buffer {
  if (!STRAY_BYTE.test(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  for (const character of text) {
    const stray = strayByte(codeOf(character));
    if (stray === undefined) length += bytes.write(character, length);
    else bytes[length++] = stray;
  }
  return bytes.subarray(0, length);
}

export function fromBytes(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes("\ufffd")) return text;
  return bytes
    .toString("latin1")
    .replace(SEQUENCE_OR_STRAY, (found) =>
      found.length === 1
        ? String.fromCharCode(STRAY_BASE + codeOf(found))
        : Buffer.from(found, "latin1").toString(),
    );
}

export function byteLength(text: string): number {
  return isAscii(text) ? text.length : toBytes(text).length;
}

export function sliceBytes(text: string, start: number, end?: number): string {
  return isAscii(text) ? text.slice(start, end) : fromBytes(toBytes(text).subarray(start, end));
}

/** Rejoins the halves of cut characters, and turns each byte that is left over into U+FFFD, as Go's JSON does. */
export function wellFormed(text: string): string {
  if (!STRAY_BYTE.test(text)) return text;
  return fromBytes(toBytes(text)).replace(/[\udc80-\udcff]/gu, "\ufffd");
}

/** Go's order of strings, which differs from UTF-16's beyond the basic plane. */
export function compareBytes(a: string, b: string): number {
  if (isAscii(a) || isAscii(b)) return a < b ? -1 : a > b ? 1 : 0;
  return Buffer.compare(toBytes(a), toBytes(b));
}

export function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

/** Writes each byte that `unsafe` matches as `%XX`. */
export function percentEncode(text: string, unsafe: RegExp): string {
  return toBytes(text)
    .toString("latin1")
    .replace(unsafe, (byte) => `%${hex(codeOf(byte), 2).toUpperCase()}`);
}
