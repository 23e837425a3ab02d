// Planning from the Applications and sets in a checkout's files, without knowing which of them are the top ones.

import type { Installation } from "../../argo/installation/installation.ts";
import { remember } from "../../base/concurrency.ts";
import { invalidInput } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import type { Scope } from "../../desired/evaluate.ts";
import {
  definitionOf,
  describeDefinition,
  fleetOf,
  idOf,
  redefined,
  renderedDefinitions,
  withStates,
} from "../../desired/fleet/fleet.ts";
import type { Definition, DefinitionState, DesiredState } from "../../desired/fleet/state.ts";
import { applicationId } from "../../kube/identity.ts";
import type { EvaluatedSide } from "./plan-change.ts";
import type { Side } from "./sides.ts";

/** A definition to start from. One with a `file` was only found there, and gives way to a parent that renders it. */
export type Root = { readonly definition: Definition; readonly file?: string };

export type RootedSide = EvaluatedSide & {
  /** The roots that no parent renders. */
  readonly roots: readonly Root[];
  /** The files that parents read, each with the id of a parent that reads it. */
  readonly consumed: ReadonlyMap<string, string>;
};

const MAX_PASSES = 6;

export async function evaluateRoots(
  found: { readonly base: readonly Root[]; readonly head: readonly Root[] },
  sides: { readonly base: Side; readonly head: Side },
  installation: Installation,
): Promise<{ base: RootedSide; head: RootedSide }> {
  const base = await findTopRoots(found.base, fleetOf(installation, []), sides.base);
  // A file that its parent no longer lists does not become a root: its application is removed.
  const placeOf = ({ file, definition }: Root) => `${file} ${describeDefinition(definition)}`;
  const children = new Set(found.base.map(placeOf));
  for (const root of base.roots) children.delete(placeOf(root));
  const candidates = found.head.filter((root) => !children.has(placeOf(root)));
  return { base, head: await findTopRoots(candidates, base.state, sides.head) };
}

/** Evaluates all candidates, drops those that turn out to be a parent's input, and repeats until the roots hold still. */
async function findTopRoots(
  candidates: readonly Root[],
  start: DesiredState,
  side: Side,
): Promise<RootedSide> {
  let roots = candidates;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const { fleet, changed } = withRoots(start, roots);
    const state = await side.evaluate(fleet, changed);
    const rendered = new Set((await renderedDefinitions(state)).map(describeDefinition));
    const consumed = await filesOfParents({ side, state });
    const top = candidates.filter(({ definition, file }) => {
      if (file === undefined) return true;
      const reader = consumed.get(file);
      const isOwnInput = definition.kind === "Application" && reader === applicationId(definition.metadata);
      return !rendered.has(describeDefinition(definition)) && (reader === undefined || isOwnInput);
    });
    if (top.length === roots.length && top.every((root, index) => root === roots[index]))
      return { side, state, roots, consumed };
    roots = top;
  }
  throw invalidInput(
    "applications render each other, or clusters that generate more of them; name the top one with --root",
  );
}

/** Registers the roots and unregisters the earlier ones, as an operator would. Of two with one name, the first counts. */
function withRoots(start: DesiredState, roots: readonly Root[]): { fleet: DesiredState; changed: Scope } {
  function changesIn<State extends DefinitionState>(
    states: ReadonlyMap<string, State>,
    kind: Definition["kind"],
  ): State[] {
    const wanted = new Map<string, Definition>();
    for (const { definition } of roots)
      if (definition.kind === kind) remember(wanted, applicationId(definition.metadata), () => definition);
    const gone = [...states.values()].filter(
      (state) => state.origin.kind === "direct" && !wanted.has(idOf(state)),
    );
    const defined = [...wanted].flatMap(([id, definition]) => {
      const state = states.get(id);
      const isSame = state?.origin.kind === "direct" && equal(definitionOf(state), definition);
      return isSame ? [] : [redefined(state, definition, { kind: "direct" })];
    });
    return [...gone.map((state) => ({ ...state, removal: "pending" as const })), ...defined];
  }
  const applications = changesIn(start.applications, "Application");
  const sets = changesIn(start.sets, "ApplicationSet");
  return {
    fleet: withStates(start, applications, sets),
    changed: { applications: applications.map(idOf), sets: sets.map(idOf) },
  };
}

async function filesOfParents({ side, state }: EvaluatedSide): Promise<Map<string, string>> {
  const consumed = new Map<string, string>();
  for (const [id, { published, problem }] of state.applications) {
    const children = await published?.children();
    // An application that this change breaks might be a parent, or have become one.
    const mayBeParent = problem
      ? published
      : children && children.applications.length + children.sets.length > 0;
    if (!mayBeParent) continue;
    for (const file of (await side.readsOf(id, state)).files) consumed.set(file, id);
  }
  return consumed;
}
