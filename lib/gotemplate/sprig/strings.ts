import { invalidInput } from "../../base/failure.ts";
import {
  asStringMap,
  ITEM_BYTES,
  joinWithin,
  reserveBytes,
  spendBytes,
  spendFinding,
  spendSteps,
  type TemplateContext,
} from "../runtime/context.ts";
import { quote } from "../runtime/literals.ts";
import { printValue } from "../runtime/printf.ts";
import { type Functions, fixed, variadic } from "../runtime/signature.ts";
import { byteLength, fromBytes, isAscii, sliceBytes, toBytes } from "../runtime/utf8.ts";
import { listOf, newDict, sortTexts } from "../runtime/values.ts";
import { toTexts } from "./convert.ts";

/** Go's white space, which unlike JavaScript's has U+0085 and lacks U+FEFF. */
function isSpace(character: string): boolean {
  return character === "\x85" || (character !== "\ufeff" && character.trim() === "");
}

function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isSpace(text.charAt(start))) start++;
  while (start < end && isSpace(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function trimAll(cutset: string, text: string): string {
  const unwanted = new Set(cutset);
  const characters = [...text];
  const isKept = (character: string) => !unwanted.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join("");
}

/** Splits into at most `limit` parts, if that is not negative. The last part holds the rest. */
function split(separator: string, limit: number, text: string, context: TemplateContext): string[] {
  if (limit === 0) return [];
  spendFinding(context, separator, text);
  if (separator === "") reserveBytes(context, text.length * ITEM_BYTES);
  const affordable = Math.min(context.budget.bytes / ITEM_BYTES + 1, 2 ** 31);
  const parts = separator === "" ? [...text] : text.split(separator, affordable);
  reserveBytes(context, parts.length * ITEM_BYTES);
  spendSteps(context, parts.length);
  if (limit > 0 && parts.length > limit) parts.push(parts.splice(limit - 1).join(separator));
  return parts;
}

function numbered(parts: readonly string[], context: TemplateContext): Record<string, string> {
  spendBytes(context, parts.length * 4 * ITEM_BYTES);
  const dict = newDict<string>();
  for (const [index, part] of parts.entries()) dict[`_${index}`] = part;
  return asStringMap(dict);
}

function replace(old: string, replacement: string, text: string, context: TemplateContext): string {
  const pieces = split(old, -1, text, context);
  const parts = old === "" ? ["", ...pieces, ""] : pieces;
  reserveBytes(context, text.length + (parts.length - 1) * (replacement.length - old.length));
  return parts.join(replacement);
}

function repeat(count: number, text: string, context: TemplateContext): string {
  if (count < 0) throw invalidInput("the count is negative");
  reserveBytes(context, count * text.length);
  return text.repeat(count);
}

function indent(width: number, text: string, context: TemplateContext): string {
  const padding = repeat(width, " ", context);
  return padding + replace("\n", `\n${padding}`, text, context);
}

function substring(start: number, end: number, text: string): string {
  const length = byteLength(text);
  const from = Math.max(start, 0);
  const to = start >= 0 && (end < 0 || end > length) ? length : end;
  if (from > to || to > length) throw invalidInput(`slice bounds out of range [${from}:${to}]`);
  return sliceBytes(text, from, to);
}

/** Cuts to `width` bytes around `offset`, with `...` for what is left out. Too small a width gives nothing. */
function abbreviate(text: string, offset: number, width: number): string {
  const length = byteLength(text);
  if (length <= width) return text;
  const start = Math.min(offset, length - (width - 3));
  if (start <= 4) return `${sliceBytes(text, 0, width - 3)}...`;
  if (start + width - 3 < length) return `...${abbreviate(sliceBytes(text, start), 0, width - 3)}`;
  return `...${sliceBytes(text, start)}`;
}

/** Breaks at spaces so that lines hold at most `width` bytes. */
function wrap(text: string, width: number, newline: string, cutsWords: boolean, context: TemplateContext) {
  const bytes = toBytes(text).toString("latin1");
  const lines: string[] = [];
  let start = 0;
  while (bytes.length - start > width) {
    spendSteps(context, 1);
    if (bytes[start] === " ") {
      start++;
      continue;
    }
    const fitting = bytes.slice(start, start + width + 1).lastIndexOf(" ");
    const end =
      fitting >= 0 ? start + fitting : cutsWords ? start + width : bytes.indexOf(" ", start + width);
    if (end < 0) break;
    lines.push(bytes.slice(start, end));
    start = bytes[end] === " " ? end + 1 : end;
  }
  lines.push(bytes.slice(start));
  return joinWithin(context, lines, newline, (line) => fromBytes(Buffer.from(line, "latin1")));
}

/** Sprig reads each byte as a Latin-1 character here, which garbles other text. */
function asLatin1(text: string): string {
  return isAscii(text) ? text : toBytes(text).toString("latin1");
}

function withoutSpace(text: string): string {
  const bytes = asLatin1(text);
  const kept = bytes.replace(/[\s\x85]+/g, "");
  return kept.length === bytes.length ? text : kept;
}

function joinPresent(decorate: (text: string) => string) {
  return variadic([], "any", (values, context) =>
    joinWithin(context, toTexts(values, context), " ", decorate),
  );
}

const trimAllFunction = fixed(["string", "string"], trimAll);

export const stringFunctions: Functions = {
  hello: fixed([], () => "Hello!"),
  trim: fixed(["string"], trimSpace),
  trimAll: trimAllFunction,
  trimall: trimAllFunction,
  trimPrefix: fixed(["string", "string"], (prefix, text) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimSuffix: fixed(["string", "string"], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  contains: fixed(["string", "string"], (part, text, context) => {
    spendFinding(context, part, text);
    return text.includes(part);
  }),
  hasPrefix: fixed(["string", "string"], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fixed(["string", "string"], (suffix, text) => text.endsWith(suffix)),
  repeat: fixed(["int", "string"], repeat),
  replace: fixed(["string", "string", "string"], replace),
  indent: fixed(["int", "string"], indent),
  nindent: fixed(["int", "string"], (width, text, context) => `\n${indent(width, text, context)}`),
  substr: fixed(["int", "int", "string"], substring),
  trunc: fixed(["int", "string"], (count, text) =>
    count < 0 ? sliceBytes(text, count) : sliceBytes(text, 0, count),
  ),
  abbrev: fixed(["int", "string"], (width, text) => (width < 4 ? text : abbreviate(text, 0, width))),
  abbrevboth: fixed(["int", "int", "string"], (offset, width, text) =>
    width < (offset > 0 ? 7 : 4) ? text : abbreviate(text, offset, width),
  ),
  wrap: fixed(["int", "string"], (width, text, context) =>
    wrap(text, Math.max(width, 1), "\n", false, context),
  ),
  wrapWith: fixed(["int", "string", "string"], (width, newline, text, context) =>
    wrap(text, Math.max(width, 1), newline || "\n", true, context),
  ),
  nospace: fixed(["string"], withoutSpace),
  initials: fixed(
    ["string"],
    (text) =>
      asLatin1(text)
        .match(/(?<![^\s\x85])[^\s\x85]/g)
        ?.join("") ?? "",
  ),
  plural: fixed(["string", "string", "int"], (one, many, count) => (count === 1 ? one : many)),
  quote: joinPresent((text) => quote(text)),
  squote: joinPresent((text) => `'${text}'`),
  cat: joinPresent((text) => text),
  toString: fixed(["any"], (value, context) => printValue(value, context)),
  toStrings: fixed(["any"], (value, context) => listOf("string", toTexts(value, context))),
  join: fixed(["string", "any"], (separator, value, context) =>
    joinWithin(context, toTexts(value, context), separator, (text) => text),
  ),
  sortAlpha: fixed(["any"], (value, context) =>
    listOf("string", sortTexts(toTexts(value ?? "<nil>", context), context)),
  ),
  splitList: fixed(["string", "string"], (separator, text, context) =>
    listOf("string", split(separator, -1, text, context)),
  ),
  split: fixed(["string", "string"], (separator, text, context) =>
    numbered(split(separator, -1, text, context), context),
  ),
  splitn: fixed(["string", "int", "string"], (separator, limit, text, context) =>
    numbered(split(separator, limit, text, context), context),
  ),
};
