// When one sync window is open. Times are milliseconds since the epoch.

import { Cron } from "croner";
import { invalidInput, within } from "../../base/failure.ts";
import { parseDuration } from "../../gotemplate/time/duration.ts";
import type { ProjectSpec } from "../installation/projects.ts";

export type SyncWindow = NonNullable<ProjectSpec["syncWindows"]>[number];

export type Schedule = {
  /** If the window is open at `time`: a time until which it surely stays open. */
  openUntil(time: number): number | undefined;
  nextStart(time: number): number;
  /** Whether every week is the same. */
  readonly isWeekly: boolean;
};

const MINUTE = 60_000;

// Argo CD takes less than the library does: no `L`, `W` or `#`, no `@daily`, no seconds, and no 7 for Sunday.
const fieldOf = (value: string) => {
  const range = `(?:[*?]|(?:${value})(?:-(?:${value}))?)(?:/\\d+)?`;
  return new RegExp(`^${range}(?:,${range})*$`, "i");
};
const NUMBERS = fieldOf("\\d+");
const FIELDS = [
  NUMBERS,
  NUMBERS,
  NUMBERS,
  fieldOf("\\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"),
  fieldOf("0*[0-6]|sun|mon|tue|wed|thu|fri|sat"),
];
const BOUNDS = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;

/** A field as the library reads it the way Argo CD does: every step gets a range, and fits into the field. */
function spelledOut(field: string, [least, most]: readonly [number, number]): string {
  const parts = field.split(",").map((part) => {
    const [range = "", step = "1"] = part.replace("?", "*").split("/");
    if (Number(step) === 1 && (range === "*" || !part.includes("/"))) return range;
    const [from, to = most] = range === "*" ? [least] : range.split("-");
    return Number(step) > most - least ? `${from}` : `${from}-${to}/${step}`;
  });
  // Days of the month and of the week are alternatives, unless one of the two fields has a plain star.
  return parts.includes("*") ? "*" : parts.join(",");
}

function parseCron(text: string): { cron: Cron; isWeekly: boolean } {
  const [, timezone, rest = ""] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/s.exec(text) ?? [];
  const written = rest.trim().split(/\s+/);
  const invalid = () => invalidInput(`the schedule ${JSON.stringify(text)} is not five valid cron fields`);
  if (written.length !== FIELDS.length || !FIELDS.every((field, index) => field.test(written[index] ?? "")))
    throw invalid();
  const fields = BOUNDS.map((bounds, index) => spelledOut(written[index] ?? "", bounds));
  try {
    const cron = new Cron(fields.join(" "), timezone ? { timezone } : { utcOffset: 0 });
    // An unknown zone shows only now.
    cron.nextRun(new Date(0));
    return { cron, isWeekly: fields[2] === "*" && fields[3] === "*" };
  } catch {
    throw invalid();
  }
}

/** How far a zone's clocks are ahead of UTC. As in Argo CD, an unknown zone is UTC. */
function offsetOf(timeZone: string, time: number): number {
  try {
    const text = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(time);
    const [, sign, hours = "0", minutes = "0"] = /GMT([-+])(\d+):(\d+)/.exec(text) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
  } catch {
    return 0;
  }
}

/** Like Argo CD, it keeps the offset that the window's zone has at `now` for all times. Throws if the window is invalid. */
export function scheduleOf({ schedule, duration, timeZone }: SyncWindow, now: number): Schedule {
  const { cron, isWeekly } = parseCron(schedule ?? "");
  const nanoseconds = within(JSON.stringify(duration ?? ""), () => parseDuration(duration ?? ""));
  const length = Number(nanoseconds / 1_000_000n);
  const offset = timeZone ? offsetOf(timeZone, now) : 0;
  const nextStart = (time: number) => (cron.nextRun(new Date(time + offset))?.getTime() ?? Infinity) - offset;
  return {
    isWeekly,
    nextStart,
    openUntil(time) {
      const first = nextStart(time - length);
      // Argo CD takes a window whose day never comes, such as 31 February, as always open.
      if (first === Infinity) return Infinity;
      if (first > time) return undefined;
      const latest = nextStart(time - MINUTE);
      return (latest <= time ? Math.max(first, latest) : first) + length;
    },
  };
}
