// Regular expressions, and the string functions whose results can outgrow their arguments.

import { RE2JS, RE2JSException } from "re2js";
import { remember } from "../../../base/concurrency.ts";
import { CHARACTERS_PER_UNIT } from "../runtime/meter.ts";
import { Fault, isList, type Result, Unknown } from "../runtime/values.ts";
import { type Context, isInt, isText, type Overload, overload } from "./overload.ts";

const COST_PER_PATTERN_CHARACTER = 20;
const MAX_CACHED_PATTERNS = 500;
const patterns = new Map<string, RE2JS | Fault>();

const RESHAPING = new Set([
  ...[".charAt", ".find", ".findAll", ".lowerAscii", ".replace", ".split", ".substring", ".trim"],
  ...[".upperAscii", "strings.quote"],
]);

/** Whether a function cuts or re-encodes its text. A secret in the result would no longer be recognised. */
export function isReshaping(name: string): boolean {
  return RESHAPING.has(name);
}

function compile(pattern: string): RE2JS | Fault {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof RE2JSException) return new Fault("a regular expression is invalid");
    throw error;
  }
}

/** The first `most` matches, or all if `most` is negative. */
function matchesIn(text: string, pattern: string, most: number, { meter }: Context): string[] | Fault {
  meter.chargeOnce(pattern, pattern.length * COST_PER_PATTERN_CHARACTER);
  if (patterns.size > MAX_CACHED_PATTERNS) patterns.clear();
  const compiled = remember(patterns, pattern, () => compile(pattern));
  if (compiled instanceof Fault) return compiled;
  const matcher = compiled.matcher(text);
  const found: string[] = [];
  let end = -1;
  while (found.length !== most) {
    // Each search may read all the rest of the text.
    meter.charge(compiled.programSize() * (1 + (text.length - Math.max(end, 0)) / CHARACTERS_PER_UNIT));
    if (!matcher.find()) break;
    // Go skips an empty match that touches the one before.
    if (matcher.end() > end) found.push(matcher.group() ?? "");
    end = matcher.end();
  }
  return found;
}

function firstMatch(answer: (match: string | undefined) => Result) {
  return ([text, pattern]: readonly [string, string], context: Context) => {
    const found = matchesIn(text, pattern, 1, context);
    return found instanceof Fault ? found : answer(found[0]);
  };
}

/** As Go splits: the last of `most` parts holds the rest, and an empty separator splits between characters. */
function split(text: string, separator: string, most: number): string[] {
  const parts = separator === "" ? [...text] : text.split(separator);
  if (most < 0 || parts.length <= most) return parts;
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

function replace(text: string, old: string, next: string, most: number, { meter }: Context): string {
  const parts = old === "" ? ["", ...text, ""] : text.split(old);
  const count = most < 0 ? parts.length : most + 1;
  meter.charge(parts.length);
  meter.chargeText(Math.min(count, parts.length) * next.length);
  return [parts.slice(0, count).join(next), ...parts.slice(count)].join(old);
}

/** JavaScript counts a character such as an emoji twice, where Go counts it once. */
const WIDE = /[\ud800-\udfff]/;

export const STRINGS: readonly Overload[] = [
  ...["matches", ".matches"].map((name) =>
    overload(
      name,
      [isText, isText],
      firstMatch((match) => match !== undefined),
    ),
  ),
  overload(
    ".find",
    [isText, isText],
    firstMatch((match) => match ?? ""),
  ),
  overload(".findAll", [isText, isText], ([text, pattern], context) => matchesIn(text, pattern, -1, context)),
  overload(".findAll", [isText, isText, isInt], ([text, pattern, most], context) =>
    matchesIn(text, pattern, Number(most), context),
  ),
  overload(".split", [isText, isText], ([text, separator]) => split(text, separator, -1)),
  overload(".split", [isText, isText, isInt], ([text, separator, most]) =>
    split(text, separator, Number(most)),
  ),
  overload(".replace", [isText, isText, isText], ([text, old, next], context) =>
    replace(text, old, next, -1, context),
  ),
  overload(".replace", [isText, isText, isText, isInt], ([text, old, next, most], context) =>
    replace(text, old, next, Number(most), context),
  ),
  overload(".join", [isList, isText], ([list, separator], { meter }) => {
    meter.chargeText(list.length * separator.length);
    return list.every(isText) ? list.join(separator) : undefined;
  }),
  overload(".join", [isList], ([list]) => (list.every(isText) ? list.join("") : undefined)),
  ...[".charAt", ".indexOf", ".lastIndexOf", ".substring"].map(
    (name): Overload => ({
      name,
      call: ([text]) =>
        typeof text === "string" && WIDE.test(text)
          ? new Unknown("positions in a text with wide characters")
          : undefined,
    }),
  ),
];
