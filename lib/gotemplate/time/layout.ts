import { type ClockReading, MONTHS, WEEKDAYS } from "./calendar.ts";
import type { Zone } from "./zones.ts";

/** The pieces of Go's reference time, `Mon Jan 2 15:04:05 MST 2006`, that have a meaning in a layout. */
export const LAYOUT_ELEMENT =
  /(January|Monday|(?:Jan|Mon)(?![a-z])|MST|2006|002|0[1-6]|15|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|:?00)?|[.,](?:0+|9+)(?!\d))/g;

function padded(value: number, width: number, filler = "0"): string {
  return (value < 0 ? "-" : "") + String(Math.abs(value)).padStart(width, filler);
}

function formatOffset(element: string, offset: number): string {
  if (offset === 0 && element.startsWith("Z")) return "Z";
  const size = Math.abs(offset);
  const numbers = [size / 3600, (size / 60) % 60, size % 60];
  const digits = element.slice(1).replace(/\d\d/g, () => padded(Math.floor(numbers.shift() ?? 0), 2));
  return (offset < 0 ? "-" : "+") + digits;
}

function formatFraction(element: string, nanosecond: number): string {
  const digits = padded(nanosecond, 9).slice(0, element.length - 1);
  const shown = element.endsWith("9") ? digits.replace(/0+$/, "") : digits;
  return shown && element.charAt(0) + shown;
}

const WRITERS: Readonly<Record<string, (clock: ClockReading, zone: Zone) => string | number | undefined>> = {
  2006: ({ year }) => padded(year, 4),
  "06": ({ year }) => padded(Math.max(year, 0) % 100, 2),
  January: ({ month }) => MONTHS[month - 1],
  Jan: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  1: ({ month }) => month,
  "01": ({ month }) => padded(month, 2),
  Monday: ({ weekday }) => WEEKDAYS[weekday],
  Mon: ({ weekday }) => WEEKDAYS[weekday]?.slice(0, 3),
  2: ({ day }) => day,
  _2: ({ day }) => padded(day, 2, " "),
  "02": ({ day }) => padded(day, 2),
  __2: ({ yearDay }) => padded(yearDay, 3, " "),
  "002": ({ yearDay }) => padded(yearDay, 3),
  15: ({ hour }) => padded(hour, 2),
  3: ({ hour }) => hour % 12 || 12,
  "03": ({ hour }) => padded(hour % 12 || 12, 2),
  4: ({ minute }) => minute,
  "04": ({ minute }) => padded(minute, 2),
  5: ({ second }) => second,
  "05": ({ second }) => padded(second, 2),
  PM: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  pm: ({ hour }) => (hour < 12 ? "am" : "pm"),
  MST: (_, zone) => zone.abbreviation || formatOffset("-0700", zone.offset),
};

export function formatClock(layout: string, clock: ClockReading, zone: Zone): string {
  return layout.replace(LAYOUT_ELEMENT, (element) => {
    const write = WRITERS[element];
    if (write) return String(write(clock, zone));
    return /^[-Z]/.test(element)
      ? formatOffset(element, zone.offset)
      : formatFraction(element, clock.nanosecond);
  });
}
