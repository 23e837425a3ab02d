// Doubts about a change as a whole, beside the plans of its applications.

import { equal } from "../../base/json.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import {
  definitionOf,
  describeDefinition,
  idOf,
  ownerOf,
  renderedDefinitions,
} from "../../desired/fleet/fleet.ts";
import type { DefinitionState, DesiredState } from "../../desired/fleet/state.ts";
import { applicationId } from "../../kube/identity.ts";
import type { ApplicationPlan } from "../model/plan.ts";
import type { Side } from "./sides.ts";

/** A direct definition overrides a rendered one on purpose, so that is no duplicate. */
export async function duplicatesIn(state: DesiredState): Promise<string[]> {
  const duplicates = (await renderedDefinitions(state)).filter((definition) => {
    const holder = (definition.kind === "Application" ? state.applications : state.sets).get(
      applicationId(definition.metadata),
    );
    return holder && holder.origin.kind !== "direct" && !equal(definitionOf(holder).spec, definition.spec);
  });
  return [...new Set(duplicates.map(describeDefinition))];
}

export function warnOfKept({ kept }: Side, { sets }: DesiredState): Warning[] {
  const messages = [...kept].flatMap(([id, names]) =>
    names.length > 0 && sets.has(id)
      ? `ApplicationSet ${id} no longer generates ${names.join(", ")}, but its applicationsSync policy deletes nothing`
      : [],
  );
  return warningsOf("kept-by-policy", messages);
}

export function warnOfUnknownBase(base: DesiredState, head: DesiredState): Warning[] {
  const isRepaired = (state: DefinitionState) => {
    if (!("set" in state)) return head.applications.get(idOf(state))?.published?.hasChildren;
    const next = head.sets.get(idOf(state));
    return next && !hidesApplications(next, head);
  };
  const messages = [...base.applications.values(), ...base.sets.values()]
    .filter((state) => hidesApplications(state, base) && isRepaired(state))
    .map(
      (state) =>
        `${describeDefinition(definitionOf(state))} fails on the base, so its applications are shown as new, and any that it loses are not shown`,
    );
  return warningsOf("base-fails", messages);
}

/** Whether a set or an application fails, and nothing is known of the applications that it would define. */
function hidesApplications(state: DefinitionState, { applications }: DesiredState): boolean {
  if (!state.problem || state.problem.code === "name-taken") return false;
  return "set" in state
    ? ![...applications.values()].some((each) => ownerOf(each) === idOf(state))
    : !state.published;
}

export function mayBeRendered(path: string): boolean {
  return /\.(?:ya?ml|json|tpl)$/.test(path);
}

/**
 * A set or a parent that fails on both sides hides its applications, so nobody knows which files those read.
 * If a manifest has changed that no known application reads, the failure counts against this change.
 * `file` is such a manifest.
 */
export function withBlindSpot(
  plan: ApplicationPlan,
  { head, file }: { head: DesiredState; file: string | undefined },
): ApplicationPlan {
  const state = (plan.kind ? head.sets : head.applications).get(applicationId(plan));
  if (!file || !plan.untouched || !state) return plan;
  // The application of a refused row may be running, and may read more than the paths that the row names.
  const hasRefusedRows = "set" in state && state.problem?.stage === "validation";
  if (!hasRefusedRows && !hidesApplications(state, head)) return plan;
  // Applications are deployed to Argo CD's own namespace.
  const mayBeParent =
    "set" in state || (state.application.spec.destination?.namespace || plan.namespace) === plan.namespace;
  const message = `${plan.message}; the applications that it makes are unknown, and may read ${file}`;
  return mayBeParent ? { ...plan, untouched: undefined, code: "unknown-applications", message } : plan;
}
