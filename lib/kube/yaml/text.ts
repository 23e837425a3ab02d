import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { invalidInput } from "../../base/failure.ts";

export const MAX_FILE_BYTES = 64 << 20;

/** Reads UTF-8, or UTF-16 with a byte order mark, as Windows tools write it. The mark is dropped. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_BYTES)
    throw invalidInput(`${file}: the file exceeds ${MAX_FILE_BYTES >> 20} MB`);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw invalidInput(`${file}: the text is not valid UTF-8 or UTF-16; save it as UTF-8`);
  }
}

/** The number of line ends between two offsets. */
export function countLines(text: string, end: number, start = 0): number {
  // Search a substring: in a text without line ends, each search would otherwise scan to the very end.
  const part = text.substring(start, Math.max(start, end));
  let count = 0;
  for (let i = part.indexOf("\n"); i !== -1; i = part.indexOf("\n", i + 1)) count++;
  return count;
}
