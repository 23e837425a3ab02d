import { isFullSha } from "../../argo/application/revision.ts";
import type { ForgeKind } from "../../argo/appset/generators/remote-inputs.ts";
import { repositoriesOf } from "../../argo/installation/installation.ts";
import type { RepositoryRegistration } from "../../argo/installation/registrations.ts";
import { remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import { coveringSecrets, repositoryCredentials } from "../../desired/access/credentials.ts";
import { applicationId } from "../../kube/identity.ts";
import type { Repository } from "../../repository/repository-url.ts";
import { describeError } from "../ports/describe-error.ts";
import type { WorkerPorts } from "../ports/forge.ts";
import type { Ports } from "../ports/ports.ts";
import { followersByPointer } from "../publish/scope.ts";
import { type Fleet, idOf } from "../state/fleet.ts";
import type { Outcome, Pointer, QueuedRun, RunEntry, Trigger } from "../state/records.ts";
import { earlierOutcomes, notingUnreported, type Outcomes } from "./late-push.ts";
import { keepPlan } from "./plans.ts";
import { commitStatus } from "./posts.ts";
import { type Published, type Push, planOfPush } from "./push-plan.ts";
import { repositoryRead } from "./repository.ts";

/** What became of the applications on each commit that a push moved a pointer to. */
export type PushReport = {
  readonly forge: ForgeKind;
  readonly repository: Repository;
  readonly secrets: readonly RepositoryRegistration[];
  readonly commits: ReadonlyMap<string, ReadonlyMap<string, RunEntry>>;
  readonly published: Published;
};

const OUTCOMES = ["failed", "planned", "removed", "unsupported", "unaffected"] as const;

/** What a run has to post, and the pointers to write, which record that. `fleet` has them as they were. */
export async function pushReportOf(
  { id, trigger }: QueuedRun,
  progress: Outcomes,
  fleet: Fleet,
  ports: Pick<Ports, "store" | "clock">,
): Promise<{ pointers: ReadonlyMap<string, Pointer>; pushReport?: PushReport }> {
  const recipient = recipientOf(trigger, fleet);
  const pointers = notingUnreported(id, progress.moves, recipient?.repository.id, fleet);
  if (!recipient || pointers.size === 0) return { pointers };
  const { repository } = recipient;
  const commits = new Map<string, Map<string, RunEntry>>();
  for (const outcomes of [...(await earlierOutcomes(repository.id, progress, fleet, ports)), progress]) {
    for (const [commit, entries] of entriesByCommit(outcomes, repository, fleet)) {
      const known = remember(commits, commit, () => new Map());
      // The run that first took in a commit knows what it changed.
      for (const entry of entries) remember(known, `${entry.kind} ${applicationId(entry)}`, () => entry);
    }
  }
  const earlier = [...fleet.pointers.values()].flatMap((pointer) =>
    pointer.repository === repository.id && commits.has(pointer.commit) ? (pointer.unreported ?? []) : [],
  );
  const published = { runs: [id, ...earlier], records: fleet.applications };
  return { pointers, pushReport: { ...recipient, commits, published } };
}

function recipientOf(trigger: Trigger, fleet: Fleet): Omit<PushReport, "commits" | "published"> | undefined {
  if (trigger.kind !== "push" || !trigger.forge) return undefined;
  const registered = repositoriesOf(fleet.registrations).filter(({ credential }) => credential);
  const repository = registered.length > 0 ? repositoryRead(trigger.repositories, fleet) : undefined;
  return repository && { forge: trigger.forge, repository, secrets: coveringSecrets(registered, repository) };
}

/** A commit comes once for each pointer that moved to it. */
function entriesByCommit({ applications, sets, moves }: Outcomes, repository: Repository, fleet: Fleet) {
  const followers = followersByPointer(fleet);
  const followersOf = (pointer: string) => (followers.get(pointer) ?? []).map(idOf);
  // A set that cannot be expanded leaves its applications as they were, which must not pass for success.
  const failedSets = [...sets.values()].filter(({ outcome }) => outcome === "failed");
  // The push also reaches children and generated applications, whatever their own sources are.
  const following = new Set([...moves.keys()].flatMap(followersOf));
  const reached = [...applications].flatMap(([id, entry]) =>
    !following.has(id) && (entry.patch || entry.released) ? entry : [],
  );
  return [...moves.values()]
    .filter(
      (move) => move.repository === repository.id && isFullSha(move.commit) && !isFullSha(move.revision),
    )
    .map(({ id, commit }): [string, RunEntry[]] => [
      commit,
      [...failedSets, ...reached, ...followersOf(id).flatMap((each) => applications.get(each) ?? [])],
    ]);
}

/** Best effort: it never throws, and a failure is only logged. */
export async function postPushStatuses(ports: WorkerPorts, run: string, report: PushReport): Promise<void> {
  const { forge, repository, secrets, commits } = report;
  try {
    const credential = await repositoryCredentials(secrets, ports).forForge(repository);
    if (!credential) return;
    const reviews = ports.openReviews(forge, repository.url, credential);
    for (const [commit, byName] of commits) {
      const entries = [...byName.values()];
      const { url, massDeletion } = await linkToPlan(ports, run, { ...report, commit, entries });
      await reviews.setStatus(
        commit,
        commitStatus(ports.installation, "push", { ...verdictOn(entries, !!massDeletion), url }),
      );
    }
  } catch (error) {
    const cause = error instanceof Failure ? { cause: error.message } : describeError(error);
    ports.log.warn("a commit status was not set", { run, ...cause });
  }
}

/** The status matters more than its link, so it goes without one if the plan cannot be kept. */
async function linkToPlan(
  ports: WorkerPorts,
  run: string,
  push: Push & Pick<PushReport, "repository">,
): Promise<{ url?: string; massDeletion?: string }> {
  if (push.entries.length === 0) return {};
  let massDeletion: string | undefined;
  try {
    const plan = await planOfPush(ports.store, push);
    massDeletion = plan.massDeletion;
    const { url } = await keepPlan(ports, plan, { repository: push.repository.url, push: push.commit });
    return { url, massDeletion };
  } catch (error) {
    ports.log.warn("a commit status has no link to its plan", { run, ...describeError(error) });
    return { massDeletion };
  }
}

function verdictOn(entries: readonly RunEntry[], isMassDeletion: boolean) {
  const named = (outcome: Outcome | "removed") =>
    entries
      .filter((entry) => (entry.released ? "removed" : entry.outcome) === outcome)
      .map(({ name }) => name);
  const counts = OUTCOMES.filter((outcome) => named(outcome).length > 0)
    .map((outcome) => `${named(outcome).length} ${outcome}`)
    .join(", ");
  const headline = isMassDeletion ? `Mass deletion! ${counts}` : counts;
  const failed = named("failed").sort();
  return failed.length > 0
    ? ({ state: "failure", description: `${headline}. Failed: ${failed.join(", ")}` } as const)
    : ({ state: "success", description: headline || "No application follows it" } as const);
}
