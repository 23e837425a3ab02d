import { isAutomated } from "../../argo/application/automation.ts";
import type { Condition } from "../../argo/application/status.ts";
import { textAt } from "../../base/json.ts";
import { ownerOf } from "../../desired/fleet/fleet.ts";
import { covers, isActive } from "../../guard/pause.ts";
import { clusterId } from "../../kube/identity.ts";
import { describeObject, timestamp } from "../../kube/manifest.ts";
import { narrowedBy } from "../../sync/live-application.ts";
import { retriesWithLatest, startOperation } from "../../sync/operation.ts";
import type { Operation } from "../../sync/record.ts";
import type { ApplicationRecord, Revision } from "../state/records.ts";
import type { SyncReport } from "../state/sync-store.ts";
import { survey } from "./assess.ts";
import type { Pass } from "./context.ts";
import { type LiveApplication, readLiveApplication, whyLiveHolds, whyWindowsHold } from "./hold.ts";
import { followHooks } from "./hooks.ts";
import { recoverIntent } from "./journal.ts";
import { describeResults, endOperation, operate } from "./operate.ts";
import { reconcileBetweenSyncs, runStages } from "./stages.ts";

type SyncTarget = {
  readonly record: ApplicationRecord;
  readonly revision: Revision;
  readonly commits: readonly string[];
  readonly manual?: Operation["manual"];
};

/** `waits`: something is expected to change soon, so the schedule is too slow. */
export type SyncProgress = { readonly report?: SyncReport; readonly waits: boolean };

function operationFor({ revision, commits, manual }: SyncTarget, { journal, ports }: Pass): Operation {
  const target = { revision: revision.number, render: revision.render, commits, manual };
  return startOperation({ ...target, startedAt: timestamp(ports.clock.now()) }, journal.record.operation);
}

/** What a manual sync would do. The server checks each write, and keeps none. */
export async function dryRunSync(subject: SyncTarget, pass: Pass): Promise<SyncReport> {
  await recoverIntent(pass);
  const operation = operationFor(subject, pass);
  pass.journal.note({ operation });
  const live = isAutomated(pass.application) ? await readLiveApplication(pass.application, pass) : undefined;
  const application = narrowedBy(live?.copies ?? [], pass.application);
  await runStages(operation, { first: true, later: true }, { ...pass, application });
  const failure = describeResults(pass, "fail") ?? pass.cluster.outage;
  const resources = [...pass.results.values()];
  return {
    phase: failure ? "Failed" : "Succeeded",
    message: failure ?? "nothing was changed",
    dryRun: true,
    resources,
  };
}

/** One pass over an existing application: syncs as far as its policy or a request allows, then compares with Git. */
export async function drive(subject: SyncTarget, pass: Pass): Promise<SyncProgress> {
  const { record, revision } = subject;
  const { journal, cluster, ports, desired, limits } = pass;
  const setId = ownerOf(record);
  const set = setId && (await ports.store.getSet(setId));
  const isRolling =
    !!set && isAutomated(record.application) && textAt(set.set.spec, "strategy", "type") === "RollingSync";
  await Promise.all(desired.objects.flatMap(({ owned, at }) => (owned ? [cluster.read(at)] : [])));
  await recoverIntent(pass);

  const automated = isAutomated(record.application) && !isRolling;
  const problem = record.problem ?? limits.refusal;
  const live = automated && !problem ? await readLiveApplication(record.application, pass) : { copies: [] };
  const hold = problem ? undefined : whyHeld(subject, { automated, live }, pass);
  const application = narrowedBy(live.copies, record.application);
  const report =
    problem || hold ? undefined : await advance(subject, { automated }, { ...pass, application });
  const isRunning = journal.record.operation?.phase === "Running";
  if (problem && isRunning)
    journal.noteOperation({ message: `waiting for the application to be mended: ${problem.message}` });
  if (hold && isRunning) journal.noteOperation({ message: `waiting, since ${hold}` });
  // A write that got no answer may have been made all the same.
  if (!cluster.outage) journal.note({ intent: undefined });

  const compared = await survey(revision.number, pass);
  const { operation } = journal.record;
  const failure =
    operation?.revision === revision.number && (operation.failure ?? describeResults(pass, "fail"));
  const rolling = `its set ${setId} uses RollingSync, so it is not synced automatically; use driftgate sync`;
  journal.note({ survey: compared.survey });
  noteConditions(pass, [
    ["SyncError", failure || undefined],
    ["ComparisonError", compared.problem],
    ["RollingSyncWarning", isRolling ? rolling : undefined],
    ["SyncHeldWarning", hold && `nothing is synced, since ${hold}`],
  ]);
  // The schedule ends any other hold, which may last for days.
  if (hold) return { waits: !!live.outage };
  const hasHeldObject = automated && operation?.phase === "Succeeded" && !!describeResults(pass, "wait");
  return { report, waits: report?.phase === "Running" || hasHeldObject };
}

/** Why this pass may not write what its policy, or a manual sync that is under way, asks for. */
function whyHeld(
  { record, revision, manual }: SyncTarget,
  { automated, live }: { automated: boolean; live: LiveApplication },
  pass: Pass,
): string | undefined {
  // A new request has been checked against the windows already.
  if (manual) return undefined;
  const { operation } = pass.journal.record;
  const running =
    operation?.phase === "Running" && operation.revision === revision.number ? operation : undefined;
  if (running?.manual) return whyWindowsHold(record.application, { manual: true, running }, pass);
  if (!automated) return undefined;
  return whyLiveHolds(live) ?? whyWindowsHold(record.application, { manual: false, running }, pass);
}

/** `pass.application` has only the automation that the live Application allows too. */
async function advance(
  subject: SyncTarget,
  { automated }: { automated: boolean },
  pass: Pass,
): Promise<SyncReport | undefined> {
  const { revision, manual, record } = subject;
  const { journal } = pass;
  const policy = pass.application.spec.syncPolicy?.automated;
  const before = journal.record.operation;
  const isBehind = before?.revision !== revision.number;
  const mayPruneAgain = before?.phase === "Succeeded" && !!before.withoutPrune && !!policy?.prune;

  if (manual ? before?.manual?.run !== manual.run : automated && (isBehind || mayPruneAgain)) {
    const [running] = await followHooks(pass);
    // A new commit must not interrupt a running hook, such as a migration. A manual sync may.
    if (running && !manual) {
      const message = `waiting for the hook ${describeObject(running)} of an earlier revision`;
      if (before?.phase === "Running") journal.noteOperation({ message });
      return { phase: "Running", message, resources: [] };
    }
    journal.note({ operation: operationFor(subject, pass) });
  } else if (before && isBehind && retriesWithLatest(record.application, before)) {
    if (whyWindowsHold(record.application, { manual: true }, pass)) return undefined;
    const operation = operationFor({ ...subject, manual: before.manual }, pass);
    journal.note({ operation: { ...operation, retries: before.retries + 1 } });
  } else if (before?.phase === "Running" && (isBehind || !(automated || before.manual))) {
    endOperation(
      pass,
      "Failed",
      isBehind ? "a new revision came before it ended" : "automated sync was turned off",
    );
  }

  const { operation } = journal.record;
  const isPaused = automated && (await isUnderPause(pass));
  const heals = automated && !isPaused && !!policy?.selfHeal;
  if (operation?.phase === "Running") {
    if (record.application.spec.syncPolicy?.automated?.prune && !policy?.prune)
      journal.noteOperation({ withoutPrune: true });
    const running = journal.record.operation ?? operation;
    await operate(running, { first: !!operation.manual || !isPaused, later: heals }, pass);
  } else if (!manual) {
    if (operation?.phase === "Succeeded" && automated && !isPaused)
      await reconcileBetweenSyncs({ heals }, pass);
    return undefined;
  }
  const ended = journal.record.operation;
  return ended && { phase: ended.phase, message: ended.message, resources: [...pass.results.values()] };
}

async function isUnderPause({ ports, id, journal }: Pass): Promise<boolean> {
  const owner = { application: id, cluster: clusterId(journal.record.server) };
  const now = ports.clock.now();
  return (await ports.store.listPauses()).some(({ pause }) => isActive(pause, now) && covers(pause, owner));
}

function noteConditions(
  { journal, ports }: Pass,
  messages: readonly [Condition["type"], string | undefined][],
): void {
  const conditions = messages.flatMap(([type, message]) => {
    const known = journal.record.conditions?.find((old) => old.type === type && old.message === message);
    return message ? [known ?? { type, message, lastTransitionTime: timestamp(ports.clock.now()) }] : [];
  });
  journal.note({ conditions });
}
