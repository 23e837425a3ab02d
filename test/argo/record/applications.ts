// What the suite reads from a live Application.

import { at, type JsonObject, listAt, objectAt, textAt } from "../../../lib/base/json.ts";
import type { LiveObject } from "./cluster.ts";

export const annotationOf = ({ metadata }: LiveObject, name: string) =>
  metadata.annotations?.[`argocd.argoproj.io/${name}`];

export const operationOf = (app: LiveObject): JsonObject => objectAt(app, "status", "operationState");

/** Tells one sync of an Application from the next. Empty before the first. */
export function syncIdOf(app: LiveObject | undefined): string {
  const { startedAt, operation } = app ? operationOf(app) : {};
  return startedAt ? JSON.stringify([startedAt, operation]) : "";
}

export const isSkipped = (app: LiveObject) => annotationOf(app, "skip-reconcile") === "true";

export function isAutomated(app: LiveObject): boolean {
  const automated = at(app, "spec", "syncPolicy", "automated");
  return automated !== undefined && at(automated, "enabled") !== false;
}

export function prunesByItself(app: LiveObject): boolean {
  const refusesToEmpty = JSON.stringify(listAt(app, "status", "conditions")).includes(
    "wipe out all resources",
  );
  return isAutomated(app) && at(app, "spec", "syncPolicy", "automated", "prune") === true && !refusesToEmpty;
}

export const messageOf = (app: LiveObject) => textAt(operationOf(app), "message") ?? "";

export const isBlockedByWindow = (app: LiveObject) => messageOf(app).includes("blocked by sync window");

export function awaitsConfirmation(app: LiveObject): boolean {
  if (annotationOf(app, "deletion-approved")) return false;
  if (!app.metadata.deletionTimestamp) return /waiting for pruning confirmation/i.test(messageOf(app));
  return listAt(app, "status", "resources").some((resource) => at(resource, "requiresDeletionConfirmation"));
}

/** The errors that keep a sync from starting. */
export function errorsOf(app: LiveObject): string[] {
  return listAt(app, "status", "conditions")
    .filter((condition) => /^(InvalidSpec|Comparison|Unknown)Error$/.test(textAt(condition, "type") ?? ""))
    .map((condition) => textAt(condition, "message") ?? "");
}
