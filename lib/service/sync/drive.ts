import type { Condition } from "../../argo/application/status.ts";
import { textAt } from "../../base/json.ts";
import { ownerOf } from "../../desired/fleet/fleet.ts";
import { covers, isActive } from "../../guard/pause.ts";
import { clusterId } from "../../kube/identity.ts";
import { describeObject, timestamp } from "../../kube/manifest.ts";
import { isAutomated, startOperation } from "../../sync/operation.ts";
import type { Operation } from "../../sync/record.ts";
import type { ApplicationRecord, Revision } from "../state/records.ts";
import type { SyncReport } from "../state/sync-store.ts";
import { survey } from "./assess.ts";
import type { Pass } from "./context.ts";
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
  await runStages(operation, { first: true, later: true }, pass);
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
  const { journal, cluster, ports, desired } = pass;
  const setId = ownerOf(record);
  const set = setId && (await ports.store.getSet(setId));
  const isRolling =
    !!set && isAutomated(record.application) && textAt(set.set.spec, "strategy", "type") === "RollingSync";
  await Promise.all(desired.objects.flatMap(({ owned, at }) => (owned ? [cluster.read(at)] : [])));
  await recoverIntent(pass);

  const automated = isAutomated(record.application) && !isRolling;
  const report = record.problem ? undefined : await advance(subject, { automated }, pass);
  if (record.problem && journal.record.operation?.phase === "Running")
    journal.noteOperation({ message: `waiting for the application to be mended: ${record.problem.message}` });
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
  ]);
  const isHeld = automated && operation?.phase === "Succeeded" && !!describeResults(pass, "wait");
  return { report, waits: report?.phase === "Running" || isHeld };
}

async function advance(
  subject: SyncTarget,
  { automated }: { automated: boolean },
  pass: Pass,
): Promise<SyncReport | undefined> {
  const { revision, manual, record } = subject;
  const { journal } = pass;
  const before = journal.record.operation;
  const isBehind = before?.revision !== revision.number;

  if (manual ? before?.manual?.run !== manual.run : automated && isBehind) {
    const [running] = await followHooks(pass);
    // A new commit must not interrupt a running hook, such as a migration. A manual sync may.
    if (running && !manual) {
      const message = `waiting for the hook ${describeObject(running)} of an earlier revision`;
      if (before?.phase === "Running") journal.noteOperation({ message });
      return { phase: "Running", message, resources: [] };
    }
    journal.note({ operation: operationFor(subject, pass) });
  } else if (before?.phase === "Running" && (isBehind || !(automated || before.manual))) {
    endOperation(
      pass,
      "Failed",
      isBehind ? "a new revision came before it ended" : "automated sync was turned off",
    );
  }

  const { operation } = journal.record;
  const isPaused = automated && (await isUnderPause(pass));
  const heals = automated && !isPaused && !!record.application.spec.syncPolicy?.automated?.selfHeal;
  if (operation?.phase === "Running") {
    await operate(operation, { first: !!operation.manual || !isPaused, later: heals }, pass);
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
