import { createHash } from "node:crypto";

// How a Secret's values are recognised in other text.

/** Shorter values, such as `admin` or `5432`, recur by chance. It is also the window of `roll`. */
const MIN_LENGTH = 8;
/** Matches a line of a key or a token, but not a line of a settings file. */
const DISTINCT_LINE = /^\S{20,}$/;
const CHECKSUM_NAME = /checksum|hash|digest|md5|sha-?(1|256|512)/i;
const HASH = /[0-9a-f]{32}/i;
const COMMIT_NAME = /commit|revision/i;

/** An unkeyed hash lets anybody test guesses of what went into it. */
export function isChecksum(name: string, text: string): boolean {
  return CHECKSUM_NAME.test(name) || (HASH.test(text) && !COMMIT_NAME.test(name));
}

/** Builds a test for whether a text holds any of these base64-encoded values. The test reads the text only once. */
export function compileTraces(values: readonly string[]): (text: string) => boolean {
  const traces = new Set([...new Set(values)].flatMap(spellingsOf));
  const lengthsByStart = new Map<number, Set<number>>();
  for (const trace of traces) {
    let start = 0;
    for (let i = 0; i < MIN_LENGTH; i++) start = roll(start, trace.charCodeAt(i));
    lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(trace.length));
  }
  return (text) => {
    if (traces.size === 0 || text.length < MIN_LENGTH) return false;
    let window = 0;
    for (let i = 0; i < text.length; i++) {
      window = roll(window, text.charCodeAt(i));
      const from = i + 1 - MIN_LENGTH;
      const lengths = from < 0 ? undefined : lengthsByStart.get(window);
      if (!lengths) continue;
      for (const length of lengths) if (traces.has(text.slice(from, from + length))) return true;
    }
    return false;
  };
}

/** A hash of the last eight characters: older characters are shifted out of the 32 bits. */
function roll(hash: number, character: number): number {
  return (hash << 4) ^ character;
}

function spellingsOf(base64: string): string[] {
  const bytes = Buffer.from(base64, "base64");
  const text = bytes.toString().trim();
  if (text.length < MIN_LENGTH) return [];
  const inUrl = encodeURIComponent(text);
  const lines = text.split("\n").map((line) => line.trim());
  return [
    text,
    JSON.stringify(text).slice(1, -1),
    inUrl,
    // As Go's `urlquery` has it.
    inUrl.replace(/[!'()*]/g, percentEncoded).replaceAll("%20", "+"),
    // A value of several lines may appear with other indentation.
    ...lines.filter((line) => DISTINCT_LINE.test(line)),
    ...[0, 1, 2].map((offset) => insideBase64(bytes, offset)),
    createHash("sha256").update(bytes).digest("hex"),
  ].filter(({ length }) => length >= MIN_LENGTH);
}

function percentEncoded(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
}

/** The characters that depend on `bytes` alone, when those start `offset` bytes into a longer encoded text. */
function insideBase64(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}
