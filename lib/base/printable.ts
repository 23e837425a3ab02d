/** Text from a repository or a request, made safe for a terminal and for an HTTP header. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}]/gu, unicodeEscape);
}

/** One UTF-16 code unit as JSON escapes it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w./:@=][\w./:@=-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The first `most` items, then `and 4 more` if there are others. */
export function firstOf(items: readonly string[], most: number): readonly string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

/** `a, b, c, d, e and 4 more`. */
export function someOf(names: readonly string[], most = 5): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
