import { at, type Json, type JsonObject, listAt, textAt } from "../../base/json.ts";

export const HEALTH_WORST_FIRST = [
  "Unknown",
  "Degraded",
  "Missing",
  "Progressing",
  "Suspended",
  "Healthy",
] as const;

/** `message` is stored, so it holds our own or a script's words, counts and a reason, never a status's free text. */
export type Health = {
  readonly status: (typeof HEALTH_WORST_FIRST)[number];
  readonly message?: string;
};

/** By convention a reason is one CamelCase word. Some controllers put an error's text there. */
export const REASON = /^[A-Z][A-Za-z]{0,63}$/;

export const HEALTHY: Health = { status: "Healthy" };
export const BEING_DELETED = progressing("it is being deleted");
export const UNOBSERVED = progressing("its controller has not seen the latest change");
export const UNREPORTED = progressing("its controller has not reported on it yet");

/** `source` is a condition, or anything else with a `reason`. */
export function progressing(words: string, source?: Json): Health {
  return { status: "Progressing", message: withReason(words, source) };
}

export function degraded(words: string, source?: Json): Health {
  return { status: "Degraded", message: withReason(words, source) };
}

function withReason(words: string, source: Json | undefined): string {
  const reason = textAt(source, "reason") ?? "";
  return REASON.test(reason) ? `${words} (${reason})` : words;
}

/** The number at a path, or undefined. In a built-in status, an absent count means zero. */
export function countAt(value: Json | undefined, ...keys: readonly string[]): number | undefined {
  const found = at(value, ...keys);
  return typeof found === "number" || typeof found === "bigint" ? Number(found) : undefined;
}

/** The condition of this type. If `status` is given, the condition must have that status. */
export function conditionOf(live: JsonObject, type: string, status?: "True" | "False"): Json | undefined {
  return listAt(live, "status", "conditions").find(
    (condition) => at(condition, "type") === type && (!status || at(condition, "status") === status),
  );
}

export function generationOf(live: JsonObject): number {
  return countAt(live, "metadata", "generation") ?? 1;
}
