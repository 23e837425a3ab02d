// The syntax of a CronJob's schedule and time zone.

import type { Syntax } from "./field.ts";

type Column = { readonly least: number; readonly most: number; readonly names?: readonly string[] };

const COLUMNS: readonly Column[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { least: 0, most: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];

const SHORTHAND = /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const INTERVAL = /^@every [-+]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|[uµμm]?s|m|h))+)$/;

export const SCHEDULE: Syntax = {
  accepts(text) {
    if (text.startsWith("@")) return SHORTHAND.test(text) || INTERVAL.test(text);
    const columns = text.trim().split(/\s+/);
    const isValid = (column: Column, i: number) =>
      columns[i]?.split(",").every((range) => range === "" || isRange(range, column));
    return columns.length === COLUMNS.length && COLUMNS.every(isValid);
  },
  cause:
    "must be a shorthand such as @daily, or five fields: minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-6, with any time zone in spec.timeZone",
};

/** `*`, `5` or `1-5`, with an optional step such as `/2`. */
function isRange(text: string, { least, most, names = [] }: Column): boolean {
  const [span = "", step = "1", ...rest] = text.split("/");
  if (rest.length > 0 || !(wholeNumber(step) > 0)) return false;
  const ends = span.split("-");
  if (ends[0] === "*" || ends[0] === "?") return true;
  const [from = Number.NaN, to = from] = ends.map((end) =>
    names.includes(end.toLowerCase()) ? least + names.indexOf(end.toLowerCase()) : wholeNumber(end),
  );
  return ends.length <= 2 && least <= from && from <= to && to <= most;
}

function wholeNumber(text: string): number {
  return /^\+?\d+$/.test(text) ? Number(text) : Number.NaN;
}

export const TIME_ZONE: Syntax = {
  accepts(timeZone) {
    try {
      return !!new Intl.DateTimeFormat("en", { timeZone });
    } catch {
      return false;
    }
  },
  cause: "must be the name of a time zone, such as Europe/Paris",
};
