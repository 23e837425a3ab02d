// The two sides of a change to one repository. Each evaluates the fleet as if a branch stood at that side's commit.

import type { Target } from "../../argo/application/revision.ts";
import { digest } from "../../base/digest.ts";
import type { Repositories } from "../../desired/access/repositories.ts";
import type { EvaluationContext } from "../../desired/application/context.ts";
import { evaluateApplication } from "../../desired/application/evaluate-application.ts";
import { resolveApplication, targetsIn } from "../../desired/application/resolve.ts";
import { isSameOutsideGit, isUnaffected } from "../../desired/application/unaffected.ts";
import type { Usage } from "../../desired/application/usage.ts";
import type { Scope } from "../../desired/evaluate.ts";
import { idOf, redefined, serverOf } from "../../desired/fleet/fleet.ts";
import type { ApplicationState, DesiredApplication, DesiredState } from "../../desired/fleet/state.ts";
import { evaluateInMemory, stateAfter, withSchemas } from "../../desired/in-memory.ts";
import { type Generate, type Generated, generateApplications, readsRepository } from "../../desired/sets.ts";
import { filesBehind } from "../../kube/manifest.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import type { Tree } from "../../repository/tree.ts";
import type { Progress } from "../compare.ts";

export type Commit = { readonly label: string; readonly commit: string; readonly tree: Tree };

/** One repository, before and after. */
export type RepositoryChange = {
  readonly urls: readonly string[];
  readonly base: Commit;
  readonly head: Commit;
  /** The paths that differ. */
  readonly files: readonly string[];
  /** Whether a source reads the branch that changes. */
  follows(target: Target): boolean;
};

/** What an application's evaluation touched in the changed repository. `looked` is as `watchTree` gives it. */
type Reads = { readonly files: readonly string[]; readonly looked: readonly string[] };

export type Side = {
  /** Evaluates whatever in `start` may read the change, and `more`. */
  evaluate(start: DesiredState, more?: Scope): Promise<DesiredState>;
  /** Evaluates these applications from their states in `state`, and postpones none. */
  render(state: DesiredState, ids: readonly string[]): Promise<DesiredState>;
  readsOf(id: string, state: DesiredState): Promise<Reads>;
  /** The ids of the applications whose reads are known without further work. */
  inspected(): string[];
  /** By set id: the files that its generators read in the changed repository. */
  readonly generatorReads: ReadonlyMap<string, readonly string[]>;
  /** By set id: the applications that it no longer generates, and that its policy keeps. */
  readonly kept: ReadonlyMap<string, readonly string[]>;
};

type Options = {
  /** Postpones the render of every application that cannot have children, until `render` asks for it. */
  readonly lazy?: boolean;
  readonly progress?: Progress;
};

function mayReadChange({ application, checked }: ApplicationState, { follows }: RepositoryChange): boolean {
  // A remote base may lead back into the changed repository.
  return !!checked?.uses?.moving || targetsIn(application).some(follows);
}

export function isPostponed({ checked, published, problem }: ApplicationState): boolean {
  return !!checked && !published && !problem;
}

export function openSides(
  change: RepositoryChange,
  shared: EvaluationContext,
  { lazy, progress }: Options = {},
) {
  const { follows } = change;
  const schemas = new Map<string, Schema>();
  // Both sides share the rows of a set that does not read the change. Asking a forge or a plugin twice
  // could show that service's own changes as part of this one.
  const sharedRows = new Map<string, Generated>();
  const readingSets = new Set<string>();

  function openSide(name: "base" | "head"): Side {
    const outer = withSchemas(
      { ...shared, repositories: seenAt(change[name], follows, shared.repositories) },
      schemas,
    );
    // A side may be evaluated several times, from different roots. These keep that from repeating any work.
    const latest = new Map<string, DesiredApplication>();
    const ownRows = new Map<string, Generated>();
    const reads = new Map<string, Reads>();
    const generatorReads = new Map<string, string[]>();
    const kept = new Map<string, readonly string[]>();
    const wanted = new Set<string>();

    /** When a lazy side renders: at once for a possible parent, and otherwise only when `render` asks. */
    function renderTiming(state: DesiredApplication, { fleet: { installation } }: EvaluationContext) {
      const mayWait =
        lazy && !wanted.has(idOf(state)) && !installation.isHome(serverOf(state, installation) ?? "");
      if (isPostponed(state)) return mayWait ? "later" : "always";
      return mayWait && !state.checked ? "later" : "if-changed";
    }

    async function update(
      state: DesiredApplication,
      context: EvaluationContext,
    ): Promise<DesiredApplication> {
      const id = idOf(state);
      // Git has nothing new for an application that this side has evaluated, or that cannot read the change.
      const upToDate = latest.get(id) ?? (mayReadChange(state, change) ? undefined : state);
      const known = upToDate && redefined(upToDate, state.application, state.origin);
      if (known && renderTiming(known, context) !== "always" && (await isSameOutsideGit(known, context)))
        return known;

      const render = renderTiming(state, context);
      const resolved = await resolveApplication(state.application, context);
      if (render !== "always" && (await isUnaffected(state, { resolved }, context))) return state;
      const knownFiles = async () => filesBehind((await state.published?.load())?.objects ?? []);
      const evaluated = await evaluateApplication(state, resolved, context, { render, knownFiles });
      const next = stateAfter(state, evaluated, schemas, outer);
      reads.set(id, readsIn(evaluated.usage, follows));
      latest.set(id, next);
      return next;
    }

    const generate: Generate = async (state, context) => {
      const key = digest([state.set, state.origin.kind, context.fleet.installation.registrations]);
      const generated =
        sharedRows.get(key) ?? ownRows.get(key) ?? (await generateApplications(state, context));
      const read = generated.read.filter(({ target }) => follows(target));
      (read.length > 0 ? ownRows : sharedRows).set(key, generated);
      if (read.length > 0) readingSets.add(idOf(state));
      generatorReads.set(
        idOf(state),
        read.flatMap(({ files }) => files.map(({ path }) => path)),
      );
      return generated;
    };

    const run = (start: DesiredState, scope: Scope, stage: string) =>
      evaluateInMemory(
        start,
        scope,
        {
          update,
          generate,
          onSet: (set) => kept.set(idOf(set.state), set.kept),
          onProgress: (done, total) => progress?.(stage, done, total),
        },
        outer,
      );

    return {
      generatorReads,
      kept,
      inspected: () => [...reads.keys()],
      evaluate(start, more = { applications: [], sets: [] }) {
        const applications = [...start.applications.values()].filter((state) => mayReadChange(state, change));
        const sets = [...start.sets.values()].filter(
          (state) => readingSets.has(idOf(state)) || readsRepository(state, change.urls),
        );
        const scope = {
          applications: [...applications.map(idOf), ...more.applications],
          sets: [...sets.map(idOf), ...more.sets],
        };
        return run(start, scope, `reading the ${name}`);
      },
      render(state, ids) {
        for (const id of ids) {
          wanted.add(id);
          latest.delete(id);
        }
        return run(state, { applications: ids, sets: [] }, `rendering the ${name}`);
      },
      async readsOf(id, fleet) {
        const state = fleet.applications.get(id);
        if (state && !reads.has(id)) {
          const context = { ...outer, fleet };
          const resolved = await resolveApplication(state.application, context);
          const { usage } = await evaluateApplication(state, resolved, context, { render: "later" });
          reads.set(id, readsIn(usage, follows));
        }
        return (state && reads.get(id)) ?? { files: [], looked: [] };
      },
    };
  }

  return { base: openSide("base"), head: openSide("head") };
}

/** The repositories with the changing branch at one commit. */
function seenAt(
  { commit, tree }: Commit,
  follows: RepositoryChange["follows"],
  repositories: Repositories,
): Repositories {
  return {
    ...repositories,
    resolve: async (target) => (follows(target) ? commit : repositories.resolve(target)),
    tree: async (target, ...rest) => (follows(target) ? tree : repositories.tree(target, ...rest)),
  };
}

function readsIn({ repositories, fileIds }: Usage, follows: RepositoryChange["follows"]): Reads {
  const trees = [...repositories.opened.values()].filter(({ target }) => follows(target));
  return {
    files: trees.flatMap(({ watched }) => watched.filesRead(fileIds).map(({ path }) => path)),
    looked: trees.flatMap(({ watched }) => watched.paths()),
  };
}
