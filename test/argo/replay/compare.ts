// Compares a plan with what Argo CD did. It knows no scenario by name; docs/parity.md has its rules.

import type { ApplicationPlan, Plan } from "../../../lib/plan/model/plan.ts";
import type { Resource } from "../../../lib/plan/model/resource.ts";
import {
  type Observation,
  type ObservedApplication,
  type ObservedObject,
  objectKey,
  type Recording,
} from "../recording.ts";
import { disagreeingFields } from "./changes.ts";

type Outcome = Extract<ObservedObject, string> | "updated" | "recreated" | "updated or recreated";

const outcomeOf = (object: ObservedObject = "untouched") =>
  typeof object === "string" ? object : object.was;

const hasFailed = (app?: ObservedApplication) => app?.sync === "failed" || app?.sync === "refused";

const isRefused = ({ refusal, replacement }: Resource) => !!refusal || replacement?.sync === "fails";

const fails = ({ outcome, resources }: ApplicationPlan) => outcome === "failed" || resources.some(isRefused);

function predictedOutcome(resource: Resource): Outcome {
  if (isRefused(resource)) return "untouched";
  if (resource.action === "delete") return resource.removal?.fate === "pruned" ? "deleted" : "untouched";
  const outcomes = {
    create: "created",
    update: "updated",
    replace: "recreated",
    "may-replace": "updated or recreated",
    same: "untouched",
  } as const;
  return outcomes[resource.action];
}

const isWrittenHook = ({ hook, action }: Resource) => !!hook && action !== "delete";

/** The hooks that the plan has for a sync, by key, with their phases as text. */
function hooksOf({ resources, hooks = [] }: ApplicationPlan): [string, string][] {
  const changed = resources.filter((resource) => isWrittenHook(resource) && !isRefused(resource));
  return [
    ...changed.map((resource): [string, string] => [objectKey(resource), `${resource.hook}`]),
    ...hooks.map((text): [string, string] => [text.replace(/ \(.*/, ""), text.replace(/.* \(/, "")]),
  ];
}

function compareSync(app: ApplicationPlan, observed: ObservedApplication): string[] {
  const faults: string[] = [];
  if (fails(app) !== hasFailed(observed))
    faults.push(
      `the plan says that the sync ${fails(app) ? "fails" : "does not fail"}, and Argo CD's is: ${observed.sync}`,
    );
  if (app.outcome === "failed") return faults;

  const refused = app.resources.filter(isRefused).map(objectKey);
  for (const key of observed.failedAt ?? [])
    if (!refused.includes(key)) faults.push(`the sync failed at ${key}, which the plan does not refuse`);
  if (observed.sync === "succeeded" && app.resources.length === 0 && !app.hooks?.length)
    faults.push("Argo CD synced, and the plan has nothing for a sync to do");
  const asks = app.resources.some(
    ({ removal }) => removal?.fate === "pruned" && /confirm/.test(removal.reason),
  );
  if (asks !== !!observed.confirmed)
    faults.push(`only ${asks ? "the plan" : "Argo CD"} waits for a confirmation`);

  const hooks = hooksOf(app);
  for (const key of observed.hooks ?? [])
    if (!hooks.some(([planned]) => planned === key))
      faults.push(`the hook ${key} ran, and the plan does not have it`);
  for (const [key, phases] of hooks)
    if (!hasFailed(observed) && /Sync\b/.test(phases) && !observed.hooks?.includes(key))
      faults.push(`the plan runs the hook ${key}, and Argo CD did not`);
  return faults;
}

/** `apps` are those whose plans should have been carried out by the time of the observation. */
function compareObjects(apps: readonly ApplicationPlan[], { applications, objects }: Observation): string[] {
  // A plan that fails lists no objects, so it makes no claim about them.
  if (apps.some(({ outcome }) => outcome === "failed")) return [];
  const ranAsHooks = Object.values(applications).flatMap(({ hooks = [] }) => hooks);
  const planned = apps.flatMap(({ name, resources }) =>
    resources
      .filter((resource) => !isWrittenHook(resource) && predictedOutcome(resource) !== "untouched")
      .map((resource) => ({
        key: objectKey(resource),
        resource,
        mayNotBeReached: hasFailed(applications[name]),
      })),
  );
  const keys = new Set([...Object.keys(objects), ...planned.map(({ key }) => key)]);
  return [...keys].flatMap((key) => {
    const { resource, mayNotBeReached } = planned.findLast((each) => each.key === key) ?? {};
    const observed = objects[key];
    const outcome = outcomeOf(observed);
    const predicted = resource ? predictedOutcome(resource) : "untouched";
    if (ranAsHooks.includes(key) && !resource) return [];
    if (outcome === "untouched" && mayNotBeReached) return [];
    if (predicted !== outcome) {
      const fields = typeof observed === "object" ? ` ${JSON.stringify(observed.fields).slice(0, 300)}` : "";
      return `${key}: ${predicted} in the plan, ${outcome} by Argo CD${fields}`;
    }
    if (!resource || typeof observed !== "object") return [];
    return disagreeingFields(resource, observed).map((fault) => `${key}: ${fault}`);
  });
}

function compareStage(apps: readonly ApplicationPlan[], observation: Observation): string[] {
  const syncs = apps.flatMap((app) =>
    compareSync(app, observation.applications[app.name] ?? { sync: "none" }).map(
      (fault) => `${app.name}: ${fault}`,
    ),
  );
  return [...syncs, ...compareObjects(apps, observation)];
}

function compareStart(app: ApplicationPlan, observed: ObservedApplication | undefined): string[] {
  const faults = [
    app.outcome === "unsupported" && `it is unsupported: ${app.message}`,
    app.deferred &&
      observed?.sync !== "none" &&
      `the plan defers the sync, and Argo CD's is: ${observed?.sync}`,
    (app.lifecycle === "added") !== (observed?.lifecycle === "created") &&
      app.outcome !== "failed" &&
      "only one of the plan and Argo CD adds it",
    observed?.lifecycle === "deleted" &&
      app.lifecycle !== "removed" &&
      "Argo CD deleted it, and the plan keeps it",
  ];
  return faults.filter((fault) => typeof fault === "string").map((fault) => `${app.name}: ${fault}`);
}

/** One sentence for each disagreement. */
export function disagreements(plan: Pick<Plan, "applications">, recording: Recording): string[] {
  // A set or a project has no sync, so its entry counts only if it fails.
  const listed = plan.applications.filter(({ kind, code }) => !kind || code);
  const unlisted = Object.keys(recording.applications)
    .filter((name) => !listed.some((app) => app.name === name))
    .map(
      (name): ApplicationPlan => ({
        namespace: "argocd",
        name,
        outcome: "unaffected",
        resources: [],
        unchanged: 0,
        unsatisfied: [],
      }),
    );
  const apps: ApplicationPlan[] = [...listed, ...unlisted];
  const waits = (app: ApplicationPlan) =>
    app.outcome === "planned" &&
    app.lifecycle !== "removed" &&
    !!(app.deferred || recording.applications[app.name]?.manual);
  const { byHand } = recording;
  const postponed = apps.filter((app) => waits(app) && (app.resources.length > 0 || app.hooks?.length));
  return [
    ...apps.flatMap((app) => compareStart(app, recording.applications[app.name])),
    ...compareStage(
      apps.filter((app) => !waits(app)),
      recording,
    ),
    ...(byHand && postponed.length > 0
      ? compareStage(postponed, byHand).map((fault) => `synced by hand, ${fault}`)
      : []),
  ];
}
