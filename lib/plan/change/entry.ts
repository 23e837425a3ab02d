import type { Application } from "../../argo/application/application.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import { once } from "../../base/concurrency.ts";
import { attempt, Failure } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import { gatherInputs, type Inputs, renderSources, type SourceRenders } from "../../desired/evaluate.ts";
import { startUsage, type Workshop } from "../../desired/workshop.ts";
import { filesBehind } from "../../kube/manifest.ts";
import { pathIn } from "../../repository/changed-files.ts";
import type { Tree } from "../../repository/tree.ts";
import { type WatchedTree, watchTree } from "../../repository/watch.ts";
import { resolveSources } from "../../service/clusters/context.ts";
import type { PlanPorts, RepositoryChange } from "./ports.ts";

/** One application on one side. Nothing is fetched or rendered until it is asked for, and then once. */
export type Entry = {
  readonly application: Application;
  /** Empty if its destination is unknown. */
  readonly server: string;
  inputs(): Promise<Inputs | Failure>;
  renders(): Promise<SourceRenders | Failure>;
  /** The paths in the changed repository that were looked at, as `watchTree` gives them. */
  looked(): string[];
  /** The files there that were read for it. A render that it shares reads none. */
  readonly read: ReadonlySet<string>;
};

export type Viewpoint = Pick<RepositoryChange, "follows"> & {
  readonly commit: string;
  readonly tree: Tree;
};

/**
 * A workshop in which the changing branch stands at one side's commit. `looked` gives the paths there that were
 * looked at, as `watchTree` does, or undefined if it was never opened. `read` gathers the files.
 */
export function seenFrom(workshop: Workshop, { follows, commit, tree }: Viewpoint) {
  const { repositories } = workshop;
  let watched: WatchedTree | undefined;
  const read = new Set<string>();
  const noteRead = (id: string) => read.add(pathIn(id) ?? "") && tree.read(id);
  const own: Workshop = {
    ...workshop,
    repositories: {
      ...repositories,
      resolve: async (target) => (follows(target) ? commit : repositories.resolve(target)),
      async tree(target, ...rest) {
        if (!follows(target)) return repositories.tree(target, ...rest);
        watched ??= watchTree({ ...tree, read: noteRead });
        return watched.tree;
      },
    },
  };
  return { own, read, looked: () => watched?.paths() };
}

/** `twin` is the same application on the base. */
export function openEntry(
  application: Application,
  { workshop, view, twin }: { workshop: Workshop; view: Viewpoint; twin: Entry | undefined },
  ports: PlanPorts,
): Entry {
  const { own, read, looked } = seenFrom(workshop, view);
  const server = attempt(() => ports.serverOf(application, clustersOf(workshop.fleet.registrations)));

  async function gather(): Promise<Inputs> {
    if (server instanceof Failure) throw server;
    return gatherInputs(
      application,
      { server, sources: await resolveSources(application, own) },
      own,
      startUsage(),
      { watch: false },
    );
  }

  async function render(): Promise<SourceRenders | Failure> {
    const inputs = await entry.inputs();
    if (inputs instanceof Failure) return inputs;
    const before = await twin?.renders();
    if (before && keyOf(await twin?.inputs()) === inputs.key) return before;
    // A file that held manifests and is now broken must fail, or it would read as their deletion.
    const knownFiles = filesBehind(before && !(before instanceof Failure) ? before.flat(2) : []);
    return ports.contain(renderSources(application, inputs, knownFiles, own));
  }

  const entry: Entry = {
    application,
    server: server instanceof Failure ? "" : server,
    inputs: once(() => ports.contain(gather())),
    renders: once(render),
    looked: () => looked() ?? [],
    read,
  };
  return entry;
}

function keyOf(inputs: Inputs | Failure | undefined): string | undefined {
  return inputs instanceof Failure ? undefined : inputs?.key;
}

export function hasSameSpec(old: Entry, next: Entry): boolean {
  return old.server === next.server && equal(old.application.spec, next.application.spec);
}

/** Whether spec and input content are provably the same, which inputs that cannot be read never are. */
export async function isUnaffected(old: Entry | undefined, next: Entry | undefined, { stored }: PlanPorts) {
  if (!old || !next || !hasSameSpec(old, next)) return false;
  if (stored && !stored.mayRead(next.application)) return true;
  const [before, after] = (await Promise.all([old.inputs(), next.inputs()])).map(keyOf);
  return before !== undefined && before === after;
}

/** The files of the changed repository that its renderers get. */
export async function filesOf(entry: Entry): Promise<string[]> {
  const inputs = await entry.inputs();
  return (inputs instanceof Failure ? [] : inputs.sources)
    .flatMap((source): readonly { id: string }[] =>
      !source ? [] : "job" in source ? [...source.job.files.values()] : source.files,
    )
    .flatMap(({ id }) => pathIn(id) ?? []);
}
