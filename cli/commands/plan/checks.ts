import { sourcesOf } from "../../../lib/argo/application/application.ts";
import { allNodes } from "../../../lib/argo/appset/nodes.ts";
import { clustersOf } from "../../../lib/argo/installation/installation.ts";
import { unlessFailing } from "../../../lib/base/failure.ts";
import { equal } from "../../../lib/base/json.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { mayBeRendered } from "../../../lib/plan/change/blind-spots.ts";
import type { Planned } from "../../../lib/plan/change/plan-change.ts";
import { hasDifferences } from "../../../lib/plan/model/plan.ts";
import type { FoundRoots } from "./roots.ts";

type Circumstances = {
  readonly found: FoundRoots;
  readonly files: readonly string[];
  readonly remotes: readonly string[];
  /** Whether any source read the checkout's working branch. */
  readonly wasFollowed: boolean;
};

/** Throws for a plan that would look complete and is not. Gives the lesser doubts as notes. */
export function checkPlan({ plan, base, head }: Planned, circumstances: Circumstances): string[] {
  const { found, files, remotes, wasFollowed } = circumstances;
  const unexplained = [...found.broken].filter(([file]) => !head.consumed.has(file));
  // What it would have defined may be what reads a changed manifest.
  const hasUnread = plan.unread.some(mayBeRendered);
  for (const [file, cause] of unexplained)
    if ((files.includes(file) || hasUnread) && !base.consumed.has(file))
      throw new Error(`${cause}\nIf that is no Application, pass --exclude ${file}`);

  const [duplicate] = head.duplicates;
  if (duplicate) {
    const places = found.roots.flatMap(({ definition: { kind, metadata }, file }) =>
      `${kind} ${applicationId(metadata)}` === duplicate ? (file ?? []) : [],
    );
    throw new Error(
      `${duplicate} is defined twice${places.length > 0 ? `, in ${places.join(" and ")}` : ""}; ` +
        "plan one Argo CD installation at a time, with --root or --exclude. If one is a patch, give the Application that renders it as --root",
    );
  }

  const usingClusters = clustersOf(head.fleet.registrations).length > 0 ? [] : clusterGenerators(head);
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
    const sources = [...head.entries.values()].flatMap(({ application }) => sourcesOf(application.spec));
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
    ...unexplained.map(([, cause]) => `passed over: ${cause}`),
    ...usingClusters.map(({ id }) => `no cluster is known, so ApplicationSet ${id} sees only in-cluster`),
  ];
}

function clusterGenerators({ fleet }: Planned["head"]): { id: string; selects: boolean }[] {
  return [...fleet.sets].flatMap(([id, { set }]) => {
    const nodes = unlessFailing(() => allNodes(set.spec)) ?? [];
    const generators = nodes.filter(({ kind }) => kind === "clusters");
    return generators.length > 0
      ? { id, selects: generators.some(({ spec }) => !equal(spec.selector ?? {}, {})) }
      : [];
  });
}
