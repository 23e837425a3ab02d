// What editors, chats and web pages do to YAML. The parser's own words for these point nowhere.
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/m, "remove the Markdown fence (```)"],
  [/(?:^[ -]*|:)\u00a0/m, "replace the no-break space (U+00A0) with a space"],
  [/^\s*\/\//m, "// starts no comment; YAML's is #"],
  [/\r(?!\n|$)/, "lines end in CR alone; save the file with LF or CRLF"],
];

/** A likely cause of a syntax error at `offset`. The parser may notice a slip some lines after it. */
export function slipBefore(text: string, offset: number): string | undefined {
  const near = text.slice(Math.max(offset - 200, 0), offset + 8);
  return SLIPS.find(([pattern]) => pattern.test(near))?.[1];
}
