// When one sync window is open. Times are milliseconds since the epoch.

import { Cron } from "croner";
import { plainCronFields } from "../../base/cron.ts";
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

function parseCron(text: string): { cron: Cron; isWeekly: boolean } {
  const [, timezone, rest = ""] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/s.exec(text) ?? [];
  const fields = plainCronFields(rest);
  const invalid = () => invalidInput(`the schedule ${JSON.stringify(text)} is not five valid cron fields`);
  if (!fields) throw invalid();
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
