import { type Matcher, RE2JS, RE2JSException } from "re2js";
import { invalidInput } from "../../base/failure.ts";
import { ITEM_BYTES, reserveBytes, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed, forgiving, withMustTwins } from "../runtime/signature.ts";
import { listOf, nilIfEmpty } from "../runtime/values.ts";

const MAX_CACHED_PATTERNS = 64;
const MAX_CACHED_PROGRAM_SIZE = 10_000;
/** RE2 refuses counted repeats that multiply to more. */
const MAX_REPEAT = 1000;

const compiled = new Map<string, RE2JS>();

function compile(pattern: string, context: TemplateContext): RE2JS {
  const cached = compiled.get(pattern);
  if (cached) return cached;
  const counts = pattern.match(/\d{1,4}(?=,?\})/g) ?? [];
  const copies = counts.reduce((product, count) => Math.min(product * (Number(count) || 1), MAX_REPEAT), 1);
  reserveBytes(context, pattern.length * copies * ITEM_BYTES);
  spendSteps(context, 100 + pattern.length * (20 + copies));
  let regex: RE2JS;
  try {
    regex = RE2JS.compile(pattern);
  } catch (error) {
    throw error instanceof RE2JSException ? invalidInput(error.message) : error;
  }
  if (compiled.size >= MAX_CACHED_PATTERNS) compiled.clear();
  if (regex.programSize() <= MAX_CACHED_PROGRAM_SIZE) compiled.set(pattern, regex);
  return regex;
}

/** At worst a search runs all of the program on all of the text. */
function spendSearch(regex: RE2JS, length: number, context: TemplateContext): void {
  spendSteps(context, 5 + Math.floor((length * regex.programSize()) / 32));
}

/** Yields the same matcher at each match. An empty match right after the previous match is skipped. */
function* matches(pattern: string, text: string, context: TemplateContext): Generator<Matcher> {
  const regex = compile(pattern, context);
  const matcher = regex.matcher(text);
  let previousEnd = -1;
  for (let from = 0; from <= text.length; ) {
    spendSearch(regex, text.length - from, context);
    if (!matcher.find(from)) return;
    const end = matcher.end();
    if (end > previousEnd) yield matcher;
    previousEnd = end;
    from = end > matcher.start() ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

function findAll(pattern: string, text: string, limit: number, context: TemplateContext): string[] {
  const found: string[] = [];
  for (const match of matches(pattern, text, context)) {
    if (limit === 0 || found.push(match.group() ?? "") === limit) break;
  }
  return found;
}

function split(pattern: string, text: string, limit: number, context: TemplateContext): string[] {
  const parts: string[] = [];
  let restStart = 0;
  let lastMatchStart = 0;
  let seen = 0;
  for (const match of matches(pattern, text, context)) {
    if (limit >= 0 && (parts.length >= limit - 1 || seen++ === limit)) break;
    if (match.end() > 0) parts.push(text.slice(restStart, match.start()));
    restStart = match.end();
    lastMatchStart = match.start();
  }
  if (limit === 0) return [];
  const hasRest = lastMatchStart < text.length || (text === "" && pattern !== "");
  return hasRest ? [...parts, text.slice(restStart)] : parts;
}

function groupText(match: Matcher, name: string): string {
  const index = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : undefined;
  const exists = index === undefined ? Object.hasOwn(match.namedGroups, name) : index <= match.groupCount();
  return exists ? (match.group(index ?? name) ?? "") : "";
}

/** Fills in `$1`, `${name}` and `$$`. A name is as long as it can be: `$1x` is the group "1x". */
function expand(replacement: string, match: Matcher, context: TemplateContext): string {
  let size = 0;
  return replacement.replace(
    /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu,
    (_, braced?: string, bare?: string) => {
      const name = braced ?? bare;
      const text = name === undefined ? "$" : groupText(match, name);
      size += text.length;
      spendSteps(context, 2);
      reserveBytes(context, size);
      return text;
    },
  );
}

function replacer(isLiteral: boolean) {
  return fixed(["string", "string", "string"], (pattern, text, replacement, context) => {
    const expands = !isLiteral && replacement.includes("$");
    let result = "";
    let copied = 0;
    for (const match of matches(pattern, text, context)) {
      spendSteps(context, replacement.length >> 4);
      result +=
        text.slice(copied, match.start()) + (expands ? expand(replacement, match, context) : replacement);
      copied = match.end();
      reserveBytes(context, result.length);
    }
    return result + text.slice(copied);
  });
}

const mustRegexMatch = fixed(["string", "string"], (pattern, text, context) => {
  const regex = compile(pattern, context);
  spendSearch(regex, text.length, context);
  return regex.test(text);
});

export const regexFunctions: Functions = {
  mustRegexMatch,
  regexMatch: forgiving(mustRegexMatch, false),
  regexQuoteMeta: fixed(["string"], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")),
  ...withMustTwins({
    regexFind: fixed(
      ["string", "string"],
      (pattern, text, context) => findAll(pattern, text, 1, context)[0] ?? "",
    ),
    regexFindAll: fixed(["string", "string", "int"], (pattern, text, limit, context) =>
      listOf("string", nilIfEmpty(findAll(pattern, text, limit, context))),
    ),
    regexSplit: fixed(["string", "string", "int"], (pattern, text, limit, context) => {
      const parts = listOf("string", split(pattern, text, limit, context));
      return limit === 0 ? nilIfEmpty(parts) : parts;
    }),
    regexReplaceAll: replacer(false),
    regexReplaceAllLiteral: replacer(true),
  }),
};
