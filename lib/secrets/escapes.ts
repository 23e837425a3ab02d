// JSON and YAML may escape any character with a backslash, and each program escapes others: PHP writes `\/`, and Python
// `\u00e4`. So a text is also searched as its reader would see it.

import type { Span } from "./credentials.ts";

const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[\s\S])/g;
/** A JSON text may be a value in another. */
const LEVELS = 2;

/** What `search` finds in the text, as it is written and with its escapes read. The spans are in the written text. */
export function searchThroughEscapes(
  text: string,
  search: (text: string) => Span[],
  levels = LEVELS,
): Span[] {
  const found = search(text);
  if (levels === 0 || !text.includes("\\")) return found;
  const inRead = searchThroughEscapes(withEscapesRead(text), search, levels - 1);
  if (inRead.length === 0) return found;
  const places = placesOf(text);
  const written = inRead.map(({ start, end }) => ({
    start: places[start] ?? 0,
    end: places[end] ?? text.length,
  }));
  const known = new Set(found.map(({ start, end }) => `${start} ${end}`));
  return [...found, ...written.filter(({ start, end }) => !known.has(`${start} ${end}`))];
}

export function withEscapesRead(text: string): string {
  return text.replace(ESCAPE, characterOf);
}

/** A search passes over white space, so a space stands for every kind of it. */
function characterOf(sequence: string): string {
  if (sequence.length > 2) return String.fromCodePoint(Number.parseInt(sequence.slice(2), 16));
  return sequence.slice(1).replace(/[nrtf]/, " ");
}

/** For each character of the text as it is read, where it starts in the written one. */
function placesOf(text: string): number[] {
  const places: number[] = [];
  let next = 0;
  for (const { 0: sequence, index } of text.matchAll(ESCAPE)) {
    while (next < index) places.push(next++);
    places.push(...Array.from({ length: characterOf(sequence).length }, () => index));
    next += sequence.length;
  }
  while (next < text.length) places.push(next++);
  return places;
}
