import { invalidInput } from "../../base/failure.ts";

export const MAX_FILE_BYTES = 64 << 20;

/** Reads UTF-8, or UTF-16 with a byte order mark, as Windows tools write it. The mark is dropped. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_BYTES)
    throw invalidInput(`${file}: the file exceeds ${MAX_FILE_BYTES >> 20} MB`);
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  // Text never starts with a zero. These bytes would decode, and then fail as something else.
  if (encoding === "utf-8" ? bytes[0] === 0 || bytes[1] === 0 : bytes[2] === 0 && bytes[3] === 0)
    throw invalidInput(
      `${file}:1: the text is UTF-32, or UTF-16 without a byte order mark; save it as UTF-8`,
    );
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lenient = new TextDecoder(encoding).decode(bytes);
    const line = countLines(lenient, lenient.indexOf("\ufffd")) + 1;
    throw invalidInput(`${file}:${line}: the text is not valid ${encoding.toUpperCase()}; save it as UTF-8`);
  }
}

/** The number of line ends between two offsets. */
export function countLines(text: string, end: number, start = 0): number {
  // Cut first, or each search in a text of one line would run to its end.
  const part = text.substring(start, Math.max(start, end));
  let count = 0;
  for (let i = part.indexOf("\n"); i !== -1; i = part.indexOf("\n", i + 1)) count++;
  return count;
}
