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
