// Doubts about a change as a whole, beside the plans of its applications.

import { DEFAULT_PROJECT, projectNameOf } from "../../argo/installation/projects.ts";
import { equal, groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import {
  definitionOf,
  describeDefinition,
  idOf,
  ownerOf,
  renderedDefinitions,
} from "../../desired/fleet/fleet.ts";
import { hidesApplications } from "../../desired/fleet/lineage.ts";
import type { DefinitionState, DesiredState } from "../../desired/fleet/state.ts";
import { applicationId } from "../../kube/identity.ts";
import type { EvaluatedChange, Side } from "./sides.ts";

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

/** A set without rows is the usual reason why nothing reads a change. */
export function warnOfEmptySets({ base, head }: EvaluatedChange): Warning[] {
  const { applications, sets } = head.state;
  const owners = new Set([...applications.values()].map(ownerOf));
  const expanded = new Set([base, head].flatMap(({ side }) => [...side.generatorReads.keys()]));
  const empty = [...expanded].filter((id) => sets.has(id) && !sets.get(id)?.problem && !owners.has(id));
  const subject =
    empty.length > 1 ? `ApplicationSets ${someOf(empty)} generate` : `ApplicationSet ${empty[0]} generates`;
  return warningsOf("no-rows", empty.length > 0 ? [`${subject} no Application`] : []);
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

/** A project that driftgate does not see may be kept elsewhere. It is named if the change removes it or first uses it. */
export function warnOfUnknownProjects(base: DesiredState, head: DesiredState): Warning[] {
  const [before, after] = [base.installation.projects, head.installation.projects];
  if (before.size + after.size === 0) return [];
  const used = new Set([...base.applications.values()].map(({ application }) => projectNameOf(application)));
  const working = [...head.applications.values()].filter(({ problem }) => !problem);
  return [...groupBy(working, ({ application }) => projectNameOf(application))].flatMap(([name, members]) => {
    if (name === DEFAULT_PROJECT || after.has(name) || (used.has(name) && !before.has(name))) return [];
    const fact = before.has(name) ? "leaves Git" : "is not among the known ones";
    const names = someOf(members.map(({ application }) => application.metadata.name));
    const message = `the project ${name} ${fact}; if it does not exist, Argo CD does not sync ${names}`;
    return { code: "unknown-project", message } as const;
  });
}
