// Changes to the sets and projects that no parent renders. No application's plan shows them, and they still decide
// what Argo CD does to a cluster.

import { differences } from "../../apply/difference/difference.ts";
import type { Named } from "../../argo/application/metadata.ts";
import { type JsonObject, without } from "../../base/json.ts";
import type { DesiredState } from "../../desired/fleet/state.ts";
import type { ApplicationPlan } from "../model/plan.ts";
import { toChanges } from "../objects/change.ts";

/** What these do shows in the set's applications. They may hold a chart's values. */
const GENERATING = ["generators", "template", "templatePatch", "goTemplate", "goTemplateOptions"];
/** Free text, whose values are hidden. */
const HIDDEN = ["description", "roles"];

export function rootChanges(base: DesiredState, head: DesiredState): ApplicationPlan[] {
  return [...setChanges(base, head), ...projectChanges(base, head)];
}

function setChanges(base: DesiredState, head: DesiredState): ApplicationPlan[] {
  return [...head.sets].flatMap(([id, { set, origin, problem }]) => {
    const old = base.sets.get(id)?.set;
    // A set that fails is in the plan already.
    if (!old || origin.kind !== "direct" || problem) return [];
    const [before, after] = [old, set].map(({ spec }) => ({ spec: without(spec, GENERATING) }));
    return planOfChange("ApplicationSet", set.metadata, before, after);
  });
}

function projectChanges({ installation: base }: DesiredState, { installation: head }: DesiredState) {
  return [...new Map([...base.projects, ...head.projects]).values()].flatMap((project) => {
    if (project.parent) return [];
    const [before, after] = [base, head].map(({ projects }) => {
      const { labels = {}, spec = {} } = projects.get(project.name) ?? {};
      return { metadata: { labels }, spec };
    });
    return planOfChange("AppProject", project, before, after);
  });
}

function planOfChange(
  kind: NonNullable<ApplicationPlan["kind"]>,
  { namespace, name }: Named,
  before: JsonObject = {},
  after: JsonObject = {},
): ApplicationPlan[] {
  const specChanges = differences(before, after, {}).flatMap((difference) =>
    toChanges(difference, HIDDEN.includes(`${difference.steps[1]}`)),
  );
  if (specChanges.length === 0) return [];
  return [
    { kind, namespace, name, outcome: "planned", specChanges, resources: [], unchanged: 0, unsatisfied: [] },
  ];
}
