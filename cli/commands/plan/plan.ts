import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { readWorkingChange, type WorkingChange } from "../../../lib/adapters/checkout/working-change.ts";
import type { Target } from "../../../lib/argo/application/revision.ts";
import { destinationServer } from "../../../lib/argo/installation/clusters.ts";
import { remember } from "../../../lib/base/concurrency.ts";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { printable } from "../../../lib/base/printable.ts";
import { createCatalog, typeName } from "../../../lib/kube/catalog.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { planChange } from "../../../lib/plan/change/plan-change.ts";
import type { PlanPorts } from "../../../lib/plan/change/ports.ts";
import { failsPlan, hasDifferences, type Plan } from "../../../lib/plan/model/plan.ts";
import { sameRepository } from "../../../lib/repository/repository-url.ts";
import { counted } from "../../../lib/views/common/text.ts";
import { readCrds } from "../../input/crds.ts";
import { readResourceFiles } from "../../input/resource-files.ts";
import { type OfflineOptions, openOffline, parseStandIn } from "../../offline/offline.ts";
import { destinationAsWritten, offlineWorkshop } from "../../offline/workshop.ts";
import { EXIT_FINDINGS } from "../../output/exit-codes.ts";
import { failOn } from "../../output/output.ts";
import { type PlanFormat, printPlan } from "../../output/plan.ts";
import { checkPlan } from "./checks.ts";
import { startProgress } from "./progress.ts";
import { findRoots } from "./roots.ts";

type Options = OfflineOptions & {
  base?: string;
  root?: string[];
  exclude?: string[];
  crd?: string[];
  live?: string | true;
  context?: string;
  output: PlanFormat;
};

export async function plan(options: Options): Promise<void> {
  if (options.context && !options.live) throw new Error("--context needs --live");
  const progress = startProgress();
  const result = await planCheckout(options, progress.report).finally(progress.end);
  printPlan(result, options.output);
  failOn(
    result.applications
      .filter(failsPlan)
      .map((each) => printable(`${each.kind ?? "Application"} ${applicationId(each)}: ${each.message}`)),
  );
  if (hasDifferences(result)) process.exitCode = EXIT_FINDINGS;
}

async function planCheckout(options: Options, progress: PlanPorts["progress"]): Promise<Plan> {
  const change = await readWorkingChange(".", options.base);
  const found = await findRoots(change, options);
  const isCheckout = checkoutMatcher(change, options.repo ?? []);
  const definitions = [...found.base.roots, ...found.head.roots].map(({ definition }) =>
    definition.kind === "Application" ? { application: definition } : { set: definition },
  );
  const { reach, ports } = openOffline(
    [...definitions, ...readResourceFiles(options.clusters ?? []).map(({ resource }) => resource)],
    { ...options, repo: options.repo?.filter((standIn) => !isFolderOf(change, parseStandIn(standIn)[1])) },
    (target) => (isCheckout(target) ? change.folder : undefined),
  );
  const workshop = offlineWorkshop(reach);
  const given = createCatalog(readCrds(options.crd));
  const live =
    options.live &&
    (await (
      await import("./live.ts")
    ).openLive(
      { destination: options.live === true ? undefined : options.live, context: options.context },
      reach.fleet.registrations,
      workshop.digestKey,
    ));

  let wasFollowed = false;
  function follows(target: Target): boolean {
    const does = isCheckout(target) && change.isWorking(target.revision);
    wasFollowed ||= does;
    return does;
  }
  const planned = await planChange(
    {
      base: { ...change.base, label: change.base.commit, roots: found.base.roots },
      head: { ...change.head, label: "the working tree", roots: found.head.roots },
      files: change.files,
      follows,
    },
    {
      ...ports,
      workshop,
      progress,
      randomBytes,
      now: Date.now,
      contain: (work) => work.catch(asFailure),
      see: async (old, next) => (live ? live.see(old, next) : undefined),
      serverOf(application, clusters) {
        const server = attempt(() => destinationServer(application.spec.destination, clusters));
        // Without --clusters, any destination may exist.
        const known =
          server instanceof Failure && !options.clusters
            ? destinationAsWritten(application) || server
            : server;
        if (known instanceof Failure) throw known;
        return known;
      },
      async kinds(server, types) {
        const kinds = new Map(
          live
            ? await live.kinds(
                server,
                types.filter((type) => given(type).origin === "none"),
              )
            : [],
        );
        for (const type of types) if (given(type).origin !== "none") kinds.set(typeName(type), given(type));
        return kinds;
      },
    },
  );

  const notes = checkPlan(planned, {
    ...change,
    found: found.head,
    wasFollowed,
  });
  if (
    live &&
    ![...planned.head.entries.values(), ...planned.base.entries.values()].some(({ server }) =>
      live.isThere(server),
    )
  )
    throw new Error(
      `no application is known to deploy to the context ${live.context}; name its destination, as --live NAME`,
    );
  const unaffected = planned.plan.applications.filter(({ outcome }) => outcome === "unaffected").length;
  if (live && unaffected > 0)
    notes.push(`--live did not look for drift in ${counted(unaffected, "unaffected application")}`);
  return { ...planned.plan, notes: [...planned.plan.notes, ...notes] };
}

function isFolderOf({ folder }: WorkingChange, path: string): boolean {
  return existsSync(path) && realpathSync(path) === folder;
}

/** Whether a source is in this checkout: by one of its remotes, or by `--repo URL=.`. */
function checkoutMatcher(change: WorkingChange, standIns: readonly string[]): (target: Target) => boolean {
  const folders = new Map(standIns.map(parseStandIn));
  const aliases = [...folders].flatMap(([url, folder]) => (isFolderOf(change, folder) ? url : []));
  const known = new Map<string, boolean>();
  return ({ registry, repository }) =>
    !registry &&
    remember(known, repository.id, () => {
      const folder = folders.get(repository.id);
      return folder
        ? isFolderOf(change, folder)
        : [...change.remotes, ...aliases].some((remote) => sameRepository(remote, repository.url));
    });
}

function asFailure(error: unknown): Failure {
  if (!(error instanceof Failure)) throw error;
  const message = error.message.replace(
    /to allow (?:it|them), run: driftgate allow (.*)$/,
    (_, hosts: string) => `add --allow ${hosts.replaceAll(" ", " --allow ")}`,
  );
  return new Failure(error.kind, message);
}
