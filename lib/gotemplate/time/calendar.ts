import { floorDivide, SECOND } from "./duration.ts";

export const MONTHS =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** What a wall clock shows. `month` and `day` count from 1. */
export type WallClock = {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  nanosecond: number;
};

export type ClockReading = Readonly<WallClock> & { readonly weekday: number; readonly yearDay: number };

// The calendar repeats every 400 years, which lets `Date` serve for years far outside its range.
const CYCLE_YEARS = 400;
const CYCLE_MONTHS = 4800n;
const CYCLE_SECONDS = 146_097n * 86_400n;
const DAY_MILLISECONDS = 86_400_000;

/** The UTC reading at so many nanoseconds after the epoch. */
export function readClock(nanoseconds: bigint): ClockReading {
  const seconds = floorDivide(nanoseconds, SECOND);
  const cycles = floorDivide(seconds, CYCLE_SECONDS);
  const date = new Date(Number(seconds - cycles * CYCLE_SECONDS) * 1000);
  return {
    year: date.getUTCFullYear() + Number(cycles) * CYCLE_YEARS,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    nanosecond: Number(nanoseconds - seconds * SECOND),
    weekday: date.getUTCDay(),
    yearDay: Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MILLISECONDS) + 1,
  };
}

/** The inverse of `readClock`. A month or day out of range carries over. */
export function nanosecondsAt(clock: Readonly<WallClock>): bigint {
  const monthsSince2000 = BigInt(clock.year - 2000) * 12n + BigInt(clock.month - 1);
  const cycles = floorDivide(monthsSince2000, CYCLE_MONTHS);
  const monthStart = BigInt(Date.UTC(2000, Number(monthsSince2000 - cycles * CYCLE_MONTHS)) / 1000);
  const intoMonth =
    BigInt(clock.day - 1) * 86_400n + BigInt(clock.hour * 3600 + clock.minute * 60 + clock.second);
  return (cycles * CYCLE_SECONDS + monthStart + intoMonth) * SECOND + BigInt(clock.nanosecond);
}
