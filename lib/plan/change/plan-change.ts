import { equal } from "../../base/json.ts";
import { warningsOf } from "../../base/warning.ts";
import { idOf, redefined, serverOf, withStates } from "../../desired/fleet/fleet.ts";
import type { DesiredState } from "../../desired/fleet/state.ts";
import { isWatched } from "../../repository/watch.ts";
import { type ComparePorts, changedBetween, compare } from "../compare.ts";
import { type ApplicationPlan, type Plan, planOf, withWarnings } from "../model/plan.ts";
import { isPostponed, type RepositoryChange, type Side } from "./sides.ts";
import { duplicatesIn, mayBeRendered, warnOfKept, warnOfUnknownBase, withBlindSpot } from "./warnings.ts";

/** One side of a change, and what its evaluation gave. */
export type EvaluatedSide = { readonly side: Side; readonly state: DesiredState };

export type Planned = {
  readonly plan: Plan;
  readonly base: DesiredState;
  readonly head: DesiredState;
  /** The children that two parents define differently, as `describeDefinition` names them. */
  readonly duplicates: readonly string[];
};

type Options = ComparePorts & {
  /** Changed files that are read by something other than an application or a generator. */
  readonly alsoRead?: readonly string[];
  /** Changes or leaves out what the plan says of an application. */
  review?(application: ApplicationPlan): ApplicationPlan[];
};

/** What a change to one repository does to every application, given both its sides evaluated. */
export async function planChange(
  change: RepositoryChange,
  sides: { readonly base: EvaluatedSide; readonly head: EvaluatedSide },
  options: Options,
): Promise<Planned> {
  const { base, head } = await renderWhatDiffers(sides.base, sides.head);
  const compared = await compare(base, head, options);
  const alsoRead = new Set(options.alsoRead);
  const unread = await unreadFiles(
    change.files.filter((file) => !alsoRead.has(file)),
    [
      { ...sides.base, state: base },
      { ...sides.head, state: head },
    ],
    changedBetween(base, head),
  );
  const unreadManifest = unread.find(mayBeRendered);
  const applications = compared
    .flatMap((plan) => options.review?.(plan) ?? plan)
    .map((plan) => withBlindSpot(plan, { head, file: unreadManifest }));
  const duplicates = await duplicatesIn(head);
  const warnings = [
    ...warningsOf(
      "duplicate-definition",
      duplicates.map((name) => `${name} is defined twice; only the first counts`),
    ),
    ...warnOfKept(sides.head.side, head),
    ...warnOfUnknownBase(base, head),
  ];
  const labels = { base: change.base.label, head: change.head.label };
  return {
    plan: withWarnings({ ...planOf(labels, applications), unread }, warnings),
    base,
    head,
    duplicates,
  };
}

/**
 * Renders, on both sides, the postponed applications that the comparison needs: first those whose inputs differ,
 * and then every application on a cluster where one of those uses a custom kind or changes a CRD.
 */
async function renderWhatDiffers(before: EvaluatedSide, after: EvaluatedSide) {
  let base = before.state;
  let head = after.state;
  const isPostponedOn = (state: DesiredState, id: string) => {
    const application = state.applications.get(id);
    return !!application && isPostponed(application);
  };

  async function render(ids: readonly string[]): Promise<void> {
    if (!ids.some((id) => isPostponedOn(base, id) || isPostponedOn(head, id))) return;
    const earlier = base;
    base = await before.side.render(base, ids);
    // The head is evaluated again from the base's new render, as a push would be. Equal inputs then share that render.
    const inherited = ids.flatMap((id) => {
      const state = head.applications.get(id);
      const old = base.applications.get(id);
      const isNew = old?.published !== earlier.applications.get(id)?.published || old?.problem;
      return state && old && isNew ? redefined(old, state.application, state.origin) : [];
    });
    head = await after.side.render(withStates(head, inherited), ids);
  }

  const changed = changedBetween(base, head);
  await render(changed);
  const servers = new Set(
    changed.flatMap((id) => {
      const [old, next] = [base, head].map(({ applications }) => applications.get(id));
      const crds = equal(old?.published?.defines, next?.published?.defines)
        ? []
        : [old?.published?.defines, next?.published?.defines];
      return [old?.checked?.kinds, next?.checked?.kinds, ...crds].flatMap((each) => each?.server ?? []);
    }),
  );
  const onServers = ({ applications, installation }: DesiredState) =>
    [...applications.values()].filter((state) => servers.has(serverOf(state, installation) ?? "")).map(idOf);
  if (servers.size > 0) await render([...new Set([...onServers(base), ...onServers(head)])]);
  return { base, head };
}

/** The changed files that no application or generator reads on either side. */
async function unreadFiles(
  files: readonly string[],
  sides: readonly EvaluatedSide[],
  changed: readonly string[],
): Promise<string[]> {
  const unread = new Set(files);
  for (const { side, state } of sides.toReversed()) {
    for (const read of side.generatorReads.values()) for (const file of read) unread.delete(file);
    for (const id of new Set([...side.inspected(), ...changed])) {
      if (unread.size === 0) return [];
      const { files: read, looked } = await side.readsOf(id, state);
      for (const file of read) unread.delete(file);
      // An application that failed did not get to read all that it would have.
      if (state.applications.get(id)?.problem)
        for (const file of unread) if (isWatched(file, looked)) unread.delete(file);
    }
  }
  return [...unread];
}
