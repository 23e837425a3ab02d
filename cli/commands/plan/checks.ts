import { sourcesOf } from "../../../lib/argo/application/application.ts";
import { allNodes } from "../../../lib/argo/appset/nodes.ts";
import { remember } from "../../../lib/base/concurrency.ts";
import { unlessFailing } from "../../../lib/base/failure.ts";
import { equal } from "../../../lib/base/json.ts";
import { type Warning, warningsOf } from "../../../lib/base/warning.ts";
import { describeDefinition } from "../../../lib/desired/fleet/fleet.ts";
import type { Definition, DesiredState } from "../../../lib/desired/fleet/state.ts";
import type { Planned } from "../../../lib/plan/change/plan-change.ts";
import type { Root, RootedSide } from "../../../lib/plan/change/roots.ts";
import { mayBeRendered } from "../../../lib/plan/change/warnings.ts";
import { hasDifferences } from "../../../lib/plan/model/plan.ts";
import type { FoundRoots } from "./roots.ts";

type Circumstances = {
  readonly found: FoundRoots;
  readonly sides: { readonly base: RootedSide; readonly head: RootedSide };
  readonly files: readonly string[];
  readonly remotes: readonly string[];
  /** Whether any source read the checkout's working branch. */
  readonly wasFollowed: boolean;
};

/** Throws for a plan that would look complete and is not. Gives the lesser doubts as warnings. */
export function checkPlan(planned: Planned, circumstances: Circumstances): Warning[] {
  const { plan, head } = planned;
  const { found, sides, files, remotes, wasFollowed } = circumstances;
  const unexplained = [...found.broken].filter(([file]) => !sides.head.consumed.has(file));
  // An Application in a broken file may be the reader of a changed manifest.
  const hasUnread = plan.unread.some(mayBeRendered);
  for (const [file, cause] of unexplained)
    if ((files.includes(file) || hasUnread) && !sides.base.consumed.has(file))
      throw new Error(`${cause}\nIf that is no Application, pass --exclude ${file}`);

  refuseDuplicates(planned, sides.head.roots);

  const usingClusters = head.installation.clusters.length > 0 ? [] : clusterGenerators(head);
  const selecting = usingClusters.find(({ selects }) => selects);
  if (selecting) {
    throw new Error(
      `ApplicationSet ${selecting.id} selects clusters, and none is known; pass Argo CD's cluster Secrets with --clusters FILE, from: ` +
        "kubectl -n argocd get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml",
    );
  }

  if (plan.applications.length === 0)
    throw new Error(
      "found no Application; name the file that holds the top one with --root, which may be outside the checkout",
    );
  if (
    !wasFollowed &&
    !hasDifferences(plan) &&
    plan.applications.every(({ outcome, untouched }) => outcome === "unaffected" || untouched)
  ) {
    const sources = [...head.applications.values()].flatMap(({ application }) => sourcesOf(application.spec));
    const [url = "URL", revision = "HEAD"] = [
      sources[0]?.repoURL ?? undefined,
      sources[0]?.targetRevision || undefined,
    ];
    throw new Error(
      `no source reads this checkout (${remotes.join(", ") || "it has no remote"}) on HEAD, the current or the default branch. ` +
        `The first reads ${url} at ${revision}; if this checkout stands for that, under another URL or branch name, pass --repo ${url}=.`,
    );
  }
  return [
    ...warningsOf(
      "unreadable-definition",
      unexplained.map(([, cause]) => `passed over: ${cause}`),
    ),
    ...warningsOf(
      "no-clusters",
      usingClusters.map(({ id }) => `no cluster is known, so ApplicationSet ${id} sees only in-cluster`),
    ),
  ];
}

function clusterGenerators({ sets }: DesiredState): { id: string; selects: boolean }[] {
  return [...sets].flatMap(([id, { set }]) => {
    const nodes = unlessFailing(() => allNodes(set.spec)) ?? [];
    const generators = nodes.filter(({ kind }) => kind === "clusters");
    return generators.length > 0
      ? { id, selects: generators.some(({ spec }) => !equal(spec.selector ?? {}, {})) }
      : [];
  });
}

function refuseDuplicates(planned: Planned, roots: readonly Root[]): void {
  const firsts = new Map<string, Definition>();
  const inFiles = roots.find(({ definition }) => {
    const first = remember(firsts, describeDefinition(definition), () => definition);
    return !equal(first.spec, definition.spec);
  });
  const duplicate = inFiles ? describeDefinition(inFiles.definition) : planned.duplicates[0];
  if (!duplicate) return;
  const places = roots.flatMap(
    ({ definition, file }) => (describeDefinition(definition) === duplicate && file) || [],
  );
  throw new Error(
    `${duplicate} is defined twice${places.length > 0 ? `, in ${places.join(" and ")}` : ""}; ` +
      "plan one Argo CD installation at a time, with --root or --exclude. If one is a patch, give the Application that renders it as --root",
  );
}
