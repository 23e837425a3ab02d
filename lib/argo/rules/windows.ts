// Whether a project's sync windows let an application be synced.

import { remember } from "../../base/concurrency.ts";
import { attempt, Failure } from "../../base/failure.ts";
import type { Application } from "../application/application.ts";
import type { Installation } from "../installation/installation.ts";
import { projectNameOf } from "../installation/projects.ts";
import { matchesGlob } from "./patterns.ts";
import { type Project, projectOf } from "./project.ts";
import { type Schedule, type SyncWindow, scheduleOf } from "./schedule.ts";

/** Times are milliseconds since the epoch. */
export type SyncAttempt = {
  readonly now: number;
  readonly manual: boolean;
  /** For a sync that is under way. Windows with `syncOverrun` let it finish. */
  readonly startedAt?: number;
};

type Scheduled = SyncWindow & { readonly times: Schedule };

/** Why no sync may run at this time. Undefined if one may. */
export function whyWindowsBlock(
  application: Application,
  installation: Installation,
  { now, manual, startedAt }: SyncAttempt,
): string | undefined {
  const project = `the project ${projectNameOf(application)}`;
  const windows = attempt(() => scheduled(matchingWindows(application, installation), now));
  if (windows instanceof Failure) return `${project} has an invalid sync window: ${windows.message}`;
  const blockingAt = (time: number) => {
    const blocking = blockersAt(windows, time);
    return manual && blocking.every(({ manualSync }) => manualSync) ? [] : blocking;
  };
  const blocking = blockingAt(now);
  const mayOverrun = startedAt !== undefined && blocking.every(({ syncOverrun }) => syncOverrun);
  if (blocking.length === 0 || (mayOverrun && blockingAt(startedAt).length === 0)) return undefined;
  const cause = blocking.some(isDeny) ? "is in a sync window" : "is outside its sync windows";
  return `${project} ${cause}: ${blocking.map(describeWindow).join("; ")}`;
}

/** The windows that apply to an application, and whether they block automated sync at all times. It reads no clock. */
export function windowsOf(
  application: Application,
  installation: Installation,
): { descriptions: string[]; neverOpen: boolean } {
  const project = projectOf(application, installation);
  const windows = matchingWindows(application, installation);
  if (!project || windows.length === 0) return { descriptions: [], neverOpen: false };
  const descriptions = windows.map(describeWindow);
  const known = remember(verdicts, project, () => new Map());
  return { descriptions, neverOpen: remember(known, descriptions.join("\n"), () => alwaysBlock(windows)) };
}

// A search can take thousands of steps, and a project's applications mostly have the same windows.
const verdicts = new WeakMap<Project, Map<string, boolean>>();

function matchingWindows(application: Application, installation: Installation): SyncWindow[] {
  const { name, server, namespace } = application.spec.destination ?? {};
  return (projectOf(application, installation)?.syncWindows ?? []).filter((window) => {
    // A cluster is matched only as the Application writes it, by name or by server.
    const criteria = [
      [window.applications, [application.metadata.name]],
      [window.clusters, [name, server].flatMap((text) => text || [])],
      [window.namespaces, [namespace ?? ""]],
    ] as const;
    const answers = criteria.flatMap(([globs, texts]) =>
      globs?.length ? globs.some((glob) => texts.some((text) => matchesGlob(glob, text))) : [],
    );
    return answers.includes(true) && !(window.andOperator && answers.includes(false));
  });
}

function scheduled(windows: readonly SyncWindow[], now: number): Scheduled[] {
  return windows.map((window) => ({ ...window, times: scheduleOf(window, now) }));
}

const isDeny = ({ kind }: SyncWindow) => kind === "deny";

/** The deny windows that are open. Without any, the allow windows if all are closed. */
function blockersAt(windows: readonly Scheduled[], time: number): Scheduled[] {
  const isOpen = ({ times }: Scheduled) => times.openUntil(time) !== undefined;
  const denying = windows.filter(isDeny).filter(isOpen);
  const allowing = windows.filter(({ kind }) => kind === "allow");
  return denying.length > 0 || allowing.some(isOpen) ? denying : allowing;
}

function describeWindow({ kind, schedule, duration, timeZone, manualSync }: SyncWindow): string {
  const extras = `${timeZone ? ` in ${timeZone}` : ""}${manualSync ? ", except by hand" : ""}`;
  return `${kind} at ${JSON.stringify(schedule ?? "")} for ${duration}${extras}`;
}

const DAY = 86_400_000;
// Any dates would do that give both offsets of a zone with summer time.
const SEASONS = [Date.UTC(2028, 0, 3), Date.UTC(2028, 6, 3)];
// Enough for a week in steps of a minute.
const MAX_STEPS = 11_000;

function alwaysBlock(windows: readonly SyncWindow[]): boolean {
  const seasons = windows.some(({ timeZone }) => timeZone) ? SEASONS : SEASONS.slice(0, 1);
  return seasons.every((start) => {
    const all = attempt(() => scheduled(windows, start));
    // Argo CD syncs nothing while a window is invalid.
    if (all instanceof Failure) return true;
    const weekly = all.filter(({ times }) => times.isWeekly);
    if (weekly.length === all.length) return blocksThrough(all, start, 7);
    return blocksThrough(weekly.filter(isDeny), start, 7) || blocksThrough(all, start, 4 * 366);
  });
}

/** Jumps from one end of a block to the next. A search that does not finish proves nothing, and gives false. */
function blocksThrough(windows: readonly Scheduled[], start: number, days: number): boolean {
  let time = start;
  for (let step = 0; step < MAX_STEPS && time < start + days * DAY; step++) {
    const now = time;
    const blocking = blockersAt(windows, now);
    if (blocking.length === 0) return false;
    time = blocking.some(isDeny)
      ? Math.max(...blocking.map(({ times }) => times.openUntil(now) ?? now))
      : Math.min(...blocking.map(({ times }) => times.nextStart(now)));
  }
  return time >= start + days * DAY;
}
