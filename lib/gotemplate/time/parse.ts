import { invalidInput } from "../../base/failure.ts";
import { MONTHS, nanosecondsAt, readClock, type WallClock, WEEKDAYS } from "./calendar.ts";
import { SECOND } from "./duration.ts";
import { LAYOUT_ELEMENT } from "./layout.ts";
import { Time } from "./time.ts";
import { UTC, type Zone } from "./zones.ts";

type Found = Partial<WallClock> & {
  yearDay?: number;
  isAfternoon?: boolean;
  offset?: number;
  abbreviation?: string;
};

/** What an element of a layout takes from the text, and what that means. undefined refuses it. */
type Reader = readonly [pattern: RegExp, read: (text: string) => Found | undefined];

function numeric(pattern: RegExp, field: keyof WallClock | "yearDay", least: number, most: number): Reader {
  return [
    pattern,
    (text) => (Number(text) >= least && Number(text) <= most ? { [field]: Number(text) } : undefined),
  ];
}

function named(names: readonly string[], length: number | undefined, read: (index: number) => Found): Reader {
  const spellings = names.map((name) => name.slice(0, length).toLowerCase());
  return [
    new RegExp(`^(?:${spellings.join("|")})`, "i"),
    (text) => read(spellings.indexOf(text.toLowerCase())),
  ];
}

function readFraction(text: string): Found {
  return { nanosecond: Number(text.slice(1, 10).padEnd(9, "0")) };
}

function readOffset(text: string): Found | undefined {
  if (text === "Z") return { abbreviation: "UTC" };
  const [hours = 0, minutes = 0, seconds = 0] = text.match(/\d\d/g)?.map(Number) ?? [];
  if (hours > 24 || minutes > 60 || seconds > 60) return undefined;
  return { offset: (text.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) };
}

function readerOf(element: string): Reader {
  const digits = element.startsWith("0") ? /^\d\d/ : /^\d\d?/;
  switch (element) {
    case "2006":
      return numeric(/^\d{4}/, "year", 0, 9999);
    case "06":
      return [digits, (text) => ({ year: Number(text) + (Number(text) >= 69 ? 1900 : 2000) })];
    case "January":
    case "Jan":
      return named(MONTHS, element === "Jan" ? 3 : undefined, (index) => ({ month: index + 1 }));
    case "Monday":
    case "Mon":
      return named(WEEKDAYS, element === "Mon" ? 3 : undefined, () => ({}));
    case "1":
    case "01":
      return numeric(digits, "month", 1, 12);
    case "2":
    case "02":
    case "_2":
      return numeric(element === "_2" ? /^ ?\d\d?/ : digits, "day", 1, 31);
    case "002":
    case "__2":
      return numeric(element === "002" ? /^\d{3}/ : /^ {0,2}\d{1,3}/, "yearDay", 1, 366);
    case "15":
    case "3":
    case "03":
      return numeric(digits, "hour", 0, element === "15" ? 23 : 12);
    case "4":
    case "04":
      return numeric(digits, "minute", 0, 59);
    case "5":
    case "05":
      return numeric(digits, "second", 0, 59);
    case "PM":
    case "pm":
      return [element === "PM" ? /^[AP]M/ : /^[ap]m/, (text) => ({ isAfternoon: /^p/i.test(text) })];
    case "MST":
      return [
        /^(?:UTC|GMT|ChST|MeST|(?:WITA|[A-Z]{3,4}T|[A-Z]{3})(?![A-Z])|[-+]0*(?:1?\d|2[0-3])(?!\d))/,
        (abbreviation) => ({ abbreviation }),
      ];
  }
  if (element.endsWith("9")) return [/^(?:[.,]\d+)?/, readFraction];
  if (/^[.,]/.test(element)) return [new RegExp(`^[.,]\\d{${element.length - 1}}`), readFraction];
  const offset = `[-+]${element.slice(1).replace(/\d/g, "\\d")}`;
  return [new RegExp(`^(?:${element.startsWith("Z") ? "Z|" : ""}${offset})`), readOffset];
}

function mismatch(): Error {
  return invalidInput("the text is not a time in that layout");
}

/** Takes the layout's plain text off the front. A run of spaces matches any other run. */
function skipLiteral(text: string, literal: string): string {
  let rest = text;
  for (const piece of literal.match(/ +|[^ ]+/g) ?? []) {
    if (piece.startsWith(" ") && /^(?: |$)/.test(rest)) rest = rest.replace(/^ +/, "");
    else if (rest.startsWith(piece)) rest = rest.slice(piece.length);
    else throw mismatch();
  }
  return rest;
}

function readElements(layout: string, text: string): Found {
  const found: Found = {};
  let rest = text;
  function take([pattern, read]: Reader): void {
    const match = pattern.exec(rest)?.[0];
    const meaning = match === undefined ? undefined : read(match);
    if (!meaning) throw mismatch();
    Object.assign(found, meaning);
    rest = rest.slice(match?.length);
  }
  // Plain text and elements alternate.
  const pieces = layout.split(LAYOUT_ELEMENT);
  for (const [index, piece] of pieces.entries()) {
    if (index % 2 === 0) rest = skipLiteral(rest, piece);
    else take(readerOf(piece));
    // Seconds may have a fraction that the layout does not mention.
    const mayHaveFraction = (piece === "5" || piece === "05") && !/^[.,]/.test(pieces[index + 2] ?? "");
    if (mayHaveFraction && /^[.,]\d/.test(rest)) take(readerOf(".9"));
  }
  if (rest !== "") throw mismatch();
  return found;
}

/** An abbreviation alone gives no offset: Go knows only those of the local zone. */
function zoneOf({ offset = 0, abbreviation = "" }: Found): Zone {
  const isUtc = abbreviation === "UTC" || (offset === 0 && abbreviation === "");
  return isUtc ? UTC : { name: abbreviation, abbreviation, offset };
}

export function parseTime(layout: string, text: string): Time {
  const found = readElements(layout, text);
  const clock: WallClock = {
    year: 0,
    month: 1,
    day: 1,
    hour: 0,
    minute: 0,
    second: 0,
    nanosecond: 0,
    ...found,
  };
  if (found.isAfternoon !== undefined && clock.hour <= 12) {
    clock.hour = (clock.hour % 12) + (found.isAfternoon ? 12 : 0);
  }
  const wall = nanosecondsAt(found.yearDay ? { ...clock, month: 1, day: found.yearDay } : clock);
  const { year, month, day } = readClock(wall);
  if (year !== clock.year || month !== (found.month ?? month) || day !== (found.day ?? day)) throw mismatch();
  const zone = zoneOf(found);
  return new Time(wall - BigInt(zone.offset) * SECOND, zone);
}
