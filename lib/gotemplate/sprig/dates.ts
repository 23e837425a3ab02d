import { orElse, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed, forgiving } from "../runtime/signature.ts";
import { TypedInteger, type Value } from "../runtime/values.ts";
import {
  absolute,
  Duration,
  floorDivide,
  formatDuration,
  HOUR,
  MILLISECOND,
  MINUTE,
  parseDuration,
  SECOND,
} from "../time/duration.ts";
import { parseTime } from "../time/parse.ts";
import { asTime, Time, ZERO_TIME } from "../time/time.ts";
import { UTC, zoneAt } from "../time/zones.ts";
import { parseDecimal } from "./convert.ts";

const HTML_LAYOUT = "2006-01-02";
const DAY = 24n * HOUR;
const ROUND_UNITS = [
  [365n * DAY, "y"],
  [30n * DAY, "mo"],
  [DAY, "d"],
  [HOUR, "h"],
  [MINUTE, "m"],
  [SECOND, "s"],
] as const;

function now(context: TemplateContext): bigint {
  return BigInt(Math.floor(context.now())) * MILLISECOND;
}

function int64Of(value: Value): bigint | undefined {
  return value instanceof TypedInteger && value.type === "int64" ? value.value : undefined;
}

/** A time, or whole seconds since the epoch. Sprig treats anything else as "now", including floats from data. */
function instantOf(value: Value, context: TemplateContext): bigint {
  if (value instanceof Time) return value.nanoseconds;
  const seconds = typeof value === "bigint" ? value : int64Of(value);
  return seconds === undefined ? now(context) : seconds * SECOND;
}

function formatInZone(layout: string, value: Value, zone: string, context: TemplateContext): string {
  const instant = instantOf(value, context);
  return new Time(instant, zoneAt(zone, Number(instant / MILLISECOND), context)).format(layout, context);
}

function readDuration(text: string, context: TemplateContext): bigint {
  spendSteps(context, text.length);
  return parseDuration(text);
}

function largestUnit(value: Value, context: TemplateContext): string {
  let nanoseconds = int64Of(value) ?? 0n;
  if (typeof value === "string") nanoseconds = orElse(() => readDuration(value, context), 0n);
  if (value instanceof Time) nanoseconds = new Duration(now(context) - value.nanoseconds).value;
  const size = absolute(nanoseconds);
  const found = ROUND_UNITS.find(([unit]) => size > unit);
  return found ? `${size / found[0]}${found[1]}` : "0s";
}

const dateInZone = fixed(["string", "any", "string"], formatInZone);
const dateModify = fixed(["string", "any"], (change, time, context) =>
  asTime(time).plus(orElse(() => readDuration(change, context), 0n)),
);
const mustDateModify = fixed(["string", "any"], (change, time, context) =>
  asTime(time).plus(readDuration(change, context)),
);
const mustToDate = fixed(["string", "string"], (layout, text, context) => {
  spendSteps(context, 20 + 5 * layout.length);
  return parseTime(layout, text);
});

export const dateFunctions: Functions = {
  now: fixed([], (context) => new Time(now(context), UTC)),
  date: fixed(["string", "any"], (layout, time, context) => formatInZone(layout, time, "Local", context)),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fixed(["any"], (time, context) => formatInZone(HTML_LAYOUT, time, "Local", context)),
  htmlDateInZone: fixed(["any", "string"], (time, zone, context) =>
    formatInZone(HTML_LAYOUT, time, zone, context),
  ),
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  mustToDate,
  toDate: forgiving(mustToDate, ZERO_TIME),
  unixEpoch: fixed(["any"], (time) => String(floorDivide(asTime(time).nanoseconds, SECOND))),
  ago: fixed(["any"], (time, context) => {
    const then = instantOf(time, context);
    return String(new Duration(now(context) - then).rounded(SECOND));
  }),
  duration: fixed(["any"], (value) => {
    const seconds = typeof value === "string" ? parseDecimal(value) : (int64Of(value) ?? 0n);
    return formatDuration(BigInt.asIntN(64, seconds * SECOND));
  }),
  durationRound: fixed(["any"], largestUnit),
};
