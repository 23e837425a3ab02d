import pLimit from "p-limit";
import type { Application } from "../argo/application/application.ts";
import type { Target } from "../argo/application/revision.ts";
import { expandSet } from "../argo/appset/expand.ts";
import { policyAllows, updatedApplication } from "../argo/appset/policy.ts";
import type { SetProblem } from "../argo/appset/status.ts";
import {
  describeValidationErrors,
  type ValidationError,
  validateGenerated,
} from "../argo/appset/validation.ts";
import { keyedDigest } from "../base/digest.ts";
import { Failure, toProblem } from "../base/failure.ts";
import { compareText, equal } from "../base/json.ts";
import { applicationId } from "../kube/identity.ts";
import { generatorInputs } from "./access/generator-inputs.ts";
import { watchRepositories } from "./access/watched-repositories.ts";
import type { EvaluationContext } from "./application/context.ts";
import { idOf, ownerOf, redefined } from "./fleet/fleet.ts";
import type { ApplicationState, Fleet, Origin, SetState } from "./fleet/state.ts";

/** What a set's generators gave. */
export type Generated = {
  readonly applications: readonly Application[] | Failure;
  /** The files that the generators read, by the repository that holds them. */
  readonly read: readonly {
    readonly target: Target;
    readonly files: readonly { path: string; id: string }[];
  }[];
};

export type Generate = (state: SetState, context: EvaluationContext) => Promise<Generated>;

export type SetUpdate<App, AppSet> = {
  readonly state: AppSet;
  readonly problem: SetProblem | undefined;
  /** The set's applications that appear, change, or are marked for removal. */
  readonly changed: readonly App[];
  /** The names of the applications that the set no longer generates, and that its policy keeps. */
  readonly kept: readonly string[];
};

const SETS_AT_ONCE = 8;

export const generateApplications: Generate = async (state, context) => {
  const { ports, fleet } = context;
  const repositories = watchRepositories(context.repositories);
  const inputs = generatorInputs(state, fleet.installation, { repositories, ports });
  const rows = await context.contain(expandSet(state.set, inputs, context.host), { set: idOf(state) });
  return {
    applications: rows instanceof Failure ? rows : rows.map(({ application }) => application),
    read: [...repositories.opened.values()].map(({ target, watched }) => ({
      target,
      files: watched.filesRead(),
    })),
  };
};

/**
 * Runs the sets' generators and works out what becomes of their applications. Sets are taken together, so that an
 * application can move from one set to another. If two sets want a free name, the first by id gets it.
 */
export async function updateSets<App extends ApplicationState, AppSet extends SetState>(
  states: readonly AppSet[],
  context: EvaluationContext & { readonly fleet: Fleet<App> },
  generate: Generate = generateApplications,
): Promise<SetUpdate<App, AppSet>[]> {
  const fleet: Fleet<App> = context.fleet;
  const inOrder = states.toSorted((a, b) => compareText(idOf(a), idOf(b)));
  const expansions = await pLimit(SETS_AT_ONCE).map(inOrder, async (state) => {
    const { applications, read } = state.removal
      ? { applications: [], read: [] }
      : await generate(state, context);
    if (applications instanceof Failure) {
      const files = read.flatMap((each) => each.files.map(({ id }) => id)).sort();
      const inputKey = keyedDigest(context.digestKey, [state.set.spec, files]);
      const failure: SetProblem = { stage: "generation", ...toProblem(applications), inputKey };
      return { state, failure, wanted: [], errors: [], dropped: [] };
    }
    const errors = validateGenerated(applications, fleet.installation);
    return { state, wanted: applications, errors, dropped: droppedBy(state, applications, errors, fleet) };
  });

  const changed = new Map<string, App>();
  const mayDelete = (state: SetState) => !!state.removal || policyAllows(state.set.spec, "delete");
  for (const { state, dropped } of expansions)
    for (const existing of mayDelete(state) ? dropped : [])
      changed.set(idOf(existing), { ...existing, removal: "pending" });

  /** Gives the set a generated application, or says who has that name already. */
  function adopt(generated: Application, state: SetState): { name: string; message: string }[] {
    const id = applicationId(generated.metadata);
    const existing = changed.get(id) ?? fleet.applications.get(id);
    const isOurs = ownerOf(existing) === idOf(state);
    if (existing && !isOurs && !existing.removal) {
      const { name } = generated.metadata;
      return [
        { name, message: `Application "${name}": that name is already ${describeOrigin(existing.origin)}` },
      ];
    }
    const application =
      existing && isOurs ? updatedApplication(state.set.spec, existing.application, generated) : generated;
    if (existing?.removal || !equal(existing?.application, application))
      changed.set(id, redefined(existing, application, { kind: "set", set: idOf(state) }));
    return [];
  }

  const problems = expansions.map(({ state, failure, wanted, errors }): SetProblem | undefined => {
    // An invalid row holds up no other row.
    const invalid = new Set(errors.map(({ name }) => name));
    const taken = wanted.flatMap((application) =>
      invalid.has(application.metadata.name) ? [] : adopt(application, state),
    );
    if (errors.length + taken.length === 0) return failure;
    return {
      stage: "validation",
      kind: "invalid-spec",
      code: errors.length > 0 ? "invalid-row" : "name-taken",
      message: describeValidationErrors([...errors, ...taken]),
      ...(taken.length > 0 && { taken: taken.map(({ name }) => name) }),
    };
  });
  return expansions.map(({ state, dropped }, index) => ({
    state,
    problem: problems[index],
    changed: [...changed.values()].filter((application) => ownerOf(application) === idOf(state)),
    kept: mayDelete(state) ? [] : dropped.map(({ application }) => application.metadata.name),
  }));
}

/** The set's existing applications that it no longer generates. */
function droppedBy<App extends ApplicationState>(
  state: SetState,
  wanted: readonly Application[],
  errors: readonly ValidationError[],
  { applications }: Fleet<App>,
): App[] {
  // A row without a usable name may stand for any of the existing applications.
  if (errors.some(({ kind }) => kind === "unnamed" || kind === "unregistrable")) return [];
  const id = idOf(state);
  const names = new Set(wanted.map(({ metadata }) => metadata.name));
  return [...applications.values()].filter(
    (each) => ownerOf(each) === id && !names.has(each.application.metadata.name),
  );
}

function describeOrigin(origin: Origin): string {
  if (origin.kind === "direct") return "registered directly";
  return origin.kind === "set" ? `generated by the set ${origin.set}` : `rendered by ${origin.application}`;
}
