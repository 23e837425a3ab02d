import { existsSync, realpathSync } from "node:fs";
import { readWorkingChange, type WorkingChange } from "../../../lib/adapters/checkout/working-change.ts";
import type { Target } from "../../../lib/argo/application/revision.ts";
import { remember } from "../../../lib/base/concurrency.ts";
import { printable } from "../../../lib/base/printable.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { planChange } from "../../../lib/plan/change/plan-change.ts";
import { evaluateRoots } from "../../../lib/plan/change/roots.ts";
import { openSides, type RepositoryChange } from "../../../lib/plan/change/sides.ts";
import type { Progress } from "../../../lib/plan/compare.ts";
import { failsPlan, hasDifferences, type Plan, withWarnings } from "../../../lib/plan/model/plan.ts";
import { sameRepository } from "../../../lib/repository/repository-url.ts";
import { readResourceFiles } from "../../input/resource-files.ts";
import { type OfflineOptions, openOfflineContext, parseStandIn } from "../../offline/context.ts";
import { EXIT_FINDINGS } from "../../output/exit-codes.ts";
import { failOn } from "../../output/output.ts";
import { type PlanFormat, printPlan } from "../../output/plan.ts";
import { checkPlan } from "./checks.ts";
import type { Live } from "./live.ts";
import { startProgress } from "./progress.ts";
import { findRoots } from "./roots.ts";

type Options = OfflineOptions & {
  base?: string;
  root?: string[];
  exclude?: string[];
  live?: string | true;
  context?: string;
  output: PlanFormat;
};

export async function plan(options: Options): Promise<void> {
  if (options.context && !options.live) throw new Error("--context needs --live");
  const progress = startProgress();
  const result = await planCheckout(
    await readWorkingChange(".", options.base),
    options,
    progress.report,
  ).finally(progress.end);
  printPlan(result, options.output);
  failOn(
    result.applications
      .filter(failsPlan)
      .map((each) => printable(`${each.kind ?? "Application"} ${applicationId(each)}: ${each.message}`)),
  );
  if (hasDifferences(result)) process.exitCode = EXIT_FINDINGS;
}

/** What a checkout's changes do to the applications that its files lead to. */
export async function planCheckout(
  checkout: WorkingChange,
  options: Omit<Options, "output">,
  progress?: Progress,
): Promise<Plan> {
  const found = await findRoots(checkout, options);
  const roots = { base: found.base.roots, head: found.head.roots };
  const allRoots = [...roots.base, ...roots.head];
  const { isCheckout, urls } = identifyCheckout(checkout, options.repo ?? []);
  let live: Live | undefined;
  const context = openOfflineContext(
    [
      ...allRoots.map(({ definition }) =>
        definition.kind === "Application" ? { application: definition } : { set: definition },
      ),
      ...readResourceFiles(options.clusters ?? []).map(({ resource }) => resource),
    ],
    { ...options, repo: options.repo?.filter((standIn) => !isFolderOf(checkout, parseStandIn(standIn)[1])) },
    {
      folderOf: (target) => (isCheckout(target) ? checkout.folder : undefined),
      liveKind: async (server, type) => live?.kind(server, type),
    },
  );
  if (options.live) {
    const destination = options.live === true ? undefined : options.live;
    live = await (await import("./live.ts")).openLive({ destination, context: options.context }, context);
  }

  let wasFollowed = false;
  const change: RepositoryChange = {
    urls,
    base: { ...checkout.base, label: checkout.base.commit },
    head: { ...checkout.head, label: "the working tree" },
    files: checkout.files,
    follows(target) {
      const follows = isCheckout(target) && checkout.isWorking(target.revision);
      wasFollowed ||= follows;
      return follows;
    },
  };
  const sides = await evaluateRoots(
    roots,
    openSides(change, context, { lazy: true, progress }),
    context.fleet.installation,
  );
  const planned = await planChange(change, sides, {
    progress,
    contain: context.contain,
    liveStateOf: async (old, next) => live?.stateOf(old, next),
    alsoRead: allRoots.flatMap(({ file }) => file ?? []),
  });
  const warnings = checkPlan(planned, { ...checkout, sides, found: found.head, wasFollowed });
  return withWarnings(planned.plan, [...warnings, ...(live?.check(planned) ?? [])]);
}

function isFolderOf({ folder }: WorkingChange, path: string): boolean {
  return existsSync(path) && realpathSync(path) === folder;
}

/** The URLs that mean this checkout, which are its remotes and those of `--repo URL=.`, and a test for a source. */
function identifyCheckout(checkout: WorkingChange, standIns: readonly string[]) {
  const folders = new Map(standIns.map(parseStandIn));
  const aliases = [...folders].flatMap(([url, folder]) => (isFolderOf(checkout, folder) ? url : []));
  const urls = [...checkout.remotes, ...aliases];
  const known = new Map<string, boolean>();
  const isCheckout = ({ registry, repository }: Target) =>
    !registry &&
    remember(known, repository.id, () => {
      const folder = folders.get(repository.id);
      return folder ? isFolderOf(checkout, folder) : urls.some((url) => sameRepository(url, repository.url));
    });
  return { urls, isCheckout };
}
