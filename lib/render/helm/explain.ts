import type { Chart } from "./chart.ts";
import { templateFileOf } from "./output.ts";
import { findValues, HIDDEN, type Span } from "./redact.ts";
import { defaultTexts, givenTexts } from "./value-texts.ts";
import type { Values } from "./values.ts";

const SHOWN_LENGTH = 2000;
const SEARCHED_LENGTH = 3000;
// Charts have hundreds of defaults such as `info` or `name`, and hiding those would leave little to read.
const ORDINARY_WORD = /^[A-Za-z]?[a-z]{0,8}$|^\d{1,3}$/;
const SECRET_KEY = /pass(?:word|wd|phrase)?$|secret$|token$|(?:api|access|private|secret).?key$|credential/i;
const PATH = /([\w.-]+\/[\w./@+-]*\w)((?::\d+){0,2})/g;
const POSITION = /\bline \d+:|<\$?(?:\.\w+)+>|(?<=^- at )'[\w/.-]*'/gm;
// The YAML parser quotes pieces of its input, which may be a rendered Secret.
const QUOTED_INPUT =
  /(?<=unknown anchor ').*(?=' referenced)|(?<=anchor ').*(?=' value contains)|(?<=!!\w+ `)[^`]*|(?<=invalid map key: |unsupported map key of type: |invalid [Yy]aml document separator: |invalid YAML document separator: |cannot unmarshal number )(?!into ).*/g;

/** Helm's error message, with repository paths in place of scratch paths, and with values hidden. */
export async function explain(chart: Chart, values: Values, stderr: string): Promise<string> {
  // The warnings before the error print whole tables of values.
  const message = stderr
    .slice(Math.max(stderr.search(/^Error: /m), 0))
    .replace(/^Error: /, "")
    .replace(/\s*Use --debug flag to render out invalid YAML\s*$/, "")
    .slice(0, SEARCHED_LENGTH);
  const defaults = (await defaultTexts(chart)).filter((text) => !ORDINARY_WORD.test(text));
  const secrets = [...(await givenTexts(values)), ...defaults, ...(await defaultTexts(chart, SECRET_KEY))];

  const paths = [...message.matchAll(PATH)].flatMap((match) => {
    const [, path = "", position] = match;
    const place =
      (values.valueFiles.get(path) ?? values.parameterFiles.get(path))?.place ?? templateFileOf(chart, path);
    return place === undefined ? [] : { ...spanOf(match), text: place + position };
  });
  // Hiding a value such as `web` or `3` must not hide the template's name or line number.
  const kept = [...paths, ...[...message.matchAll(POSITION)].map(spanOf)];
  const hidden = [...findValues(message, secrets), ...[...message.matchAll(QUOTED_INPUT)].map(spanOf)]
    .filter((span) => !kept.some(({ start, end }) => start <= span.start && span.end <= end))
    .map((span) => ({ ...span, text: HIDDEN }));
  return rewrite(message.slice(0, SHOWN_LENGTH), [...hidden, ...paths]);
}

function spanOf(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** Overlapping edits are merged, and take the text of the first edit. */
function rewrite(message: string, edits: readonly (Span & { readonly text: string })[]): string {
  let result = "";
  let copied = 0;
  for (const { start, end, text } of [...edits].sort((a, b) => a.start - b.start)) {
    if (start >= message.length) break;
    if (start >= copied) result += message.slice(copied, start) + text;
    copied = Math.max(copied, end);
  }
  return result + message.slice(copied);
}
