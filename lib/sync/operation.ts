import type { Application } from "../argo/application/application.ts";
import { at, type Json } from "../base/json.ts";
import { lastingHooks } from "./hooks.ts";
import type { Operation } from "./record.ts";

type Target = Pick<Operation, "revision" | "render" | "commits" | "manual" | "startedAt">;

/** A hook that has run for the same render does not run again, unless a manual sync asks for that. */
export function startOperation(target: Target, previous: Operation | undefined): Operation {
  const same = previous?.render === target.render && !target.manual?.rerunHooks ? previous : undefined;
  // If no manifest changed, keep the progress, so that drift is not undone and health is not awaited again.
  const { visited = 0, passed = 0 } = same?.phase === "Succeeded" && !target.manual ? same : {};
  const hooks = lastingHooks(same?.hooks ?? {});
  const reruns = same && (same.reruns ?? (same.phase === "Succeeded" ? [] : undefined));
  const progress = { visited, passed, hooks, reruns, results: {}, retries: 0 };
  const takeover = target.manual ? undefined : takeoverAfter(previous, target);
  return { ...target, phase: "Running", message: "started", ...progress, ...(takeover && { takeover }) };
}

function takeoverAfter(previous: Operation | undefined, { render }: Target): Operation["takeover"] {
  if (!previous || (previous.takeover === "possible" && previous.check !== "passed")) return "possible";
  return previous.takeover === "in-sync" && previous.render === render ? "in-sync" : undefined;
}

export function retryOperation({ retryAt, failure, check, ...operation }: Operation): Operation {
  const results = Object.entries(operation.results).filter(([, { action }]) => action !== "fail");
  return {
    ...operation,
    hooks: lastingHooks(operation.hooks),
    results: Object.fromEntries(results),
    retries: operation.retries + 1,
  };
}

const WAIT_SECONDS = 10;

const LONGEST_WAIT_SECONDS = 30;

const DEFAULT_RETRY = { limit: 5, seconds: 5, factor: 2, maxSeconds: 180 };

// In Argo CD a negative retry limit means no limit. driftgate stops here.
const MOST_RETRIES = 100;

const UNIT_SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

/** The delay before the next pass, after `fruitless` passes in a row that wrote nothing. */
export function waitSeconds(fruitless: number): number {
  return Math.min(WAIT_SECONDS * (fruitless + 1), LONGEST_WAIT_SECONDS);
}

/** The delay before a failed sync is retried, or undefined for no retry. A manual sync needs `syncPolicy.retry`. */
export function retrySeconds(
  { spec }: Application,
  { retries, manual }: { retries: number; manual?: object },
) {
  const retry = at(spec, "syncPolicy", "retry");
  const limit = retry ? Number(at(retry, "limit") ?? 0) : manual ? 0 : DEFAULT_RETRY.limit;
  if (!(retries < Math.min(limit < 0 ? MOST_RETRIES : limit, MOST_RETRIES))) return undefined;
  const first = secondsIn(at(retry, "backoff", "duration")) ?? DEFAULT_RETRY.seconds;
  const factor = Math.max(Number(at(retry, "backoff", "factor")) || DEFAULT_RETRY.factor, 1);
  const longest = secondsIn(at(retry, "backoff", "maxDuration")) ?? DEFAULT_RETRY.maxSeconds;
  return Math.max(1, Math.ceil(Math.min(first * factor ** retries, longest)));
}

/** Whether a manual sync that waits for a retry goes on with a new revision. An automated sync always does. */
export function retriesWithLatest({ spec }: Application, { phase, manual, retryAt }: Operation): boolean {
  const isWaiting = phase === "Running" && !!manual && retryAt !== undefined;
  return isWaiting && at(spec, "syncPolicy", "retry", "refresh") === true;
}

/** A bare number of seconds, or a Go duration such as `1m30s`. */
function secondsIn(duration: Json | undefined): number | undefined {
  const parts = [...`${duration ?? ""}`.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)?/g)];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, count, unit = "s"]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 1), 0);
}
