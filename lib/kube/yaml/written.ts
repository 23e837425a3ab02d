// Reads a text that some other program will read, such as a ConfigMap's file. Nothing is interpreted that programs
// could disagree on, so `1.10`, `on` and `*alias` stay as they are written.

import { unlessFailing } from "../../base/failure.ts";
import { endOfString, isList, isObject, type Json, parseJson } from "../../base/json.ts";
import { readJson } from "./documents.ts";
import { parseYamlAsWritten } from "./yaml.ts";

/** Where a key or a scalar stands in the text. */
export type Token = {
  readonly start: number;
  readonly end: number;
  readonly value: Json;
  readonly isKey: boolean;
};

/** `tokens` are in the text's order. */
export type Written = { readonly documents: readonly Json[]; readonly tokens: readonly Token[] };

const COLON = /\s*:/y;

/** Undefined unless the text is one JSON map or list, with no key twice and no number that parsing would round. */
export function readWrittenJson(text: string): Written | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const value = unlessFailing(() => readJson(text, ""));
  if (value === undefined) return undefined;
  const tokens: Token[] = [];
  const scalar = /"|[^\s"{}[\]:,]+/g;
  for (let match = scalar.exec(text); match; match = scalar.exec(text)) {
    const start = match.index;
    if (match[0] === '"') scalar.lastIndex = endOfString(text, start);
    const end = scalar.lastIndex;
    const written = text.slice(start, end);
    const token = { start, end, value: parseJson(written), isKey: precedesColon(text, end) };
    if (typeof token.value === "number" && digitsOf(written) !== digitsOf(`${token.value}`)) return undefined;
    tokens.push(token);
  }
  return tokens.filter(({ isKey }) => isKey).length === countKeys(value)
    ? { documents: [value], tokens }
    : undefined;
}

/** Undefined unless the text is YAML with no custom tag, no key twice, and no map or list as a key. */
export function readWrittenYaml(text: string): Written | undefined {
  const parsed = parseYamlAsWritten(text);
  if (!parsed) return undefined;
  const { documents, scalars } = parsed;
  const tokens = scalars.map((scalar) => ({ ...scalar, isKey: precedesColon(text, scalar.end) }));
  return tokens.filter(({ isKey }) => isKey).length === countKeys(documents)
    ? { documents, tokens }
    : undefined;
}

/** A number's significant digits. */
function digitsOf(number: string): string {
  return number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
}

function precedesColon(text: string, index: number): boolean {
  COLON.lastIndex = index;
  return COLON.test(text);
}

function countKeys(value: Json): number {
  if (!isObject(value) && !isList(value)) return 0;
  const children = Object.values(value);
  return children.reduce((sum: number, child) => sum + countKeys(child), isList(value) ? 0 : children.length);
}
