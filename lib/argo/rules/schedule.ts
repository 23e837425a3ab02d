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

type Field = { readonly least: number; readonly most: number; readonly names?: readonly string[] };

const FIELDS: readonly Field[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { least: 0, most: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];

/**
 * A field in the plain form that the library reads as Argo CD does. Undefined if Argo CD refuses it, which it does
 * more often than the library: it has no `L`, `W` or `#`, and no 7 for Sunday.
 */
function plainField(text: string, { least, most, names = [] }: Field): string | undefined {
  const numberOf = (word: string) => (names.includes(word) ? least + names.indexOf(word) : Number(word));
  const parts = text
    .toLowerCase()
    .split(",")
    .map((part) => {
      const [, star, first = "", last, every] =
        /^(?:([*?])|(\d+|[a-z]{3})(?:-(\d+|[a-z]{3}))?)(?:\/(\d+))?$/.exec(part) ?? [];
      if (!star && !first) return undefined;
      const from = star ? least : numberOf(first);
      const to = last ? numberOf(last) : star || every ? most : from;
      const step = Number(every ?? 1);
      if (!(least <= from && from <= to && to <= most && step > 0)) return undefined;
      if (star && step === 1) return "*";
      return step > to - from ? `${from}` : `${from}-${to}/${step}`;
    });
  if (parts.includes(undefined)) return undefined;
  // Days of the month and of the week are alternatives, unless one of the two fields has a plain star.
  return parts.includes("*") ? "*" : parts.join(",");
}

function parseCron(text: string): { cron: Cron; isWeekly: boolean } {
  const [, timezone, rest = ""] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/s.exec(text) ?? [];
  const written = rest.trim().split(/\s+/);
  const fields = FIELDS.map((field, index) => plainField(written[index] ?? "", field));
  const invalid = () => invalidInput(`the schedule ${JSON.stringify(text)} is not five valid cron fields`);
  if (written.length !== FIELDS.length || fields.includes(undefined)) throw invalid();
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
