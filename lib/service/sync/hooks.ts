import { deletePoliciesOf } from "../../argo/application/hook-policies.ts";
import { isHook, type Phase } from "../../argo/application/hooks.ts";
import { Failure, invalidInput } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { isHookAppliedInPlace } from "../../plan/objects/hook-in-place.ts";
import { hasRun } from "../../sync/health/health.ts";
import type { HealthJudge } from "../../sync/health/judge.ts";
import { asHookRun, hookName, NAME_SUFFIX_LENGTH, wasRunByArgoCd } from "../../sync/hooks.ts";
import { refuseUnfilled } from "../../sync/placeholders.ts";
import type { HookEnd, HookRun, Result } from "../../sync/record.ts";
import { fillInputs } from "./assess.ts";
import { type Live, readable, uidOf } from "./cluster.ts";
import { type BasePass, type Pass, resultFor } from "./context.ts";
import type { Wanted } from "./desired.ts";
import { forget, type Journal } from "./journal.ts";
import { heldResult } from "./prepare.ts";
import { applyManifest } from "./send.ts";
import { awaitsDefinition } from "./write.ts";

const hooksIn = ({ record }: Journal) => record.operation?.hooks ?? {};

/** Each step is stored before the next is taken, so a successor neither starts a hook twice nor loses one. */
async function saveRun(journal: Journal, key: string, run: HookRun): Promise<HookRun> {
  journal.noteOperation({ hooks: { ...hooksIn(journal), [key]: run } });
  await journal.save();
  return run;
}

/** Starts a hook, or checks on it. Undefined if it has run already. */
export async function runHook(object: Wanted, phase: Phase, pass: Pass): Promise<Result | undefined> {
  const { cluster, journal } = pass;
  const key = `${phase} ${object.key}`;
  let run = own(hooksIn(journal), key);
  if (run?.state === "succeeded" || wasRunByArgoCd(phase, journal.record.operation)) return undefined;
  if (pass.dryRun) return resultFor(object.at, "hook", phase);

  if (!run || run.state === "starting") {
    const filled = await fillInputs(object, pass, { reveal: true });
    if (filled.held) return heldResult(object, filled);
    if (await awaitsDefinition(object, pass))
      return resultFor(object.at, "wait", "its CRD is not established yet");
    run ??= await saveRun(journal, key, await planRun({ ...object, manifest: filled.manifest }, phase, pass));
    const { replaces } = run;
    const isInTheWay = async (at: HookRun) =>
      !!replaces && uidOf(readable(await cluster.read(at))) === replaces;
    if (replaces && (await isInTheWay(run)))
      await cluster.delete(run, { uid: replaces, propagation: "Background" });
    if (await isInTheWay(run)) return resultFor(run, "wait", "its last run is being deleted");
    // Keep a hook that a dead worker created, since a new render may differ in immutable fields.
    const created =
      replaces || !object.manifest.metadata.name ? readable(await cluster.read(run)) : undefined;
    const manifest = asHookRun(filled.manifest, run.name);
    const live = created ?? (await applyManifest({ at: run, manifest }, cluster, pass));
    // An ordinary object may have become this hook and kept its uid. A hook is never pruned.
    forget(journal, [object.key]);
    run = await saveRun(journal, key, { ...run, state: "running", uid: uidOf(live) });
  }

  const live = readable(await cluster.read(run));
  const { state } = await saveRun(journal, key, await withOutcome(run, live, pass.health));
  if (state === "succeeded") return resultFor(run, "hook", phase);
  if (state === "running") return resultFor(run, "wait", `the ${phase} hook is running`);
  const isThere = live && uidOf(live) === run.uid;
  const cause = isThere ? (await pass.health.of(live))?.message : "it was deleted before its end was seen";
  return resultFor(run, "fail", `the ${phase} hook failed${cause ? `: ${cause}` : ""}`);
}

/** Whether the operation has yet to create the hook. */
export function isToStart({ key }: Wanted, phase: Phase, { journal }: Pass): boolean {
  if (wasRunByArgoCd(phase, journal.record.operation)) return false;
  return (own(hooksIn(journal), `${phase} ${key}`)?.state ?? "starting") === "starting";
}

/** Names the run, and finds the earlier run that it replaces. `object` has its inputs and its secret values. */
export async function planRun(
  object: Wanted,
  phase: Phase,
  { ports, cluster, desired, journal, health }: Pass,
): Promise<HookRun> {
  const { wave, ...located } = object.at;
  const at = { ...located, name: hookName(object.manifest, ports.randomBytes(NAME_SUFFIX_LENGTH)) };
  const policies = deletePoliciesOf(object.manifest);
  const earlier = readable(await cluster.read(at));
  if (
    earlier &&
    !isHook(earlier as Manifest) &&
    own(journal.record.inventory, object.key)?.uid !== uidOf(earlier)
  )
    throw invalidInput("an object of that name exists, and is neither a hook nor this application's");
  if (earlier) refuseUnfilled(object.manifest, earlier, object);
  if (isHookAppliedInPlace(object.manifest)) return { ...at, phase, state: "starting", deletedIf: [] };
  // If the delete policy covers an existing hook, it is left over from a sync that never ended.
  const outcome = earlier && (await health.hookOutcome(earlier));
  const isSpent =
    earlier && (hasRun(earlier) || policies.some((policy) => policy === "recreated" || policy === outcome));
  const replaces = isSpent ? uidOf(earlier) : undefined;
  // Inputs are read on every pass, so their source has to stay.
  const isSource = desired.objects.some(({ inputs }) =>
    inputs?.some(({ from }) => objectKey(from) === object.key),
  );
  const deletedIf = isSource ? [] : policies.filter((policy) => policy !== "recreated");
  return { ...at, phase, state: "starting", replaces, deletedIf };
}

async function withOutcome(run: HookRun, live: Live, health: HealthJudge): Promise<HookRun> {
  if (run.state !== "running" || live instanceof Failure) return run;
  return { ...run, state: live && uidOf(live) === run.uid ? await health.hookOutcome(live) : "failed" };
}

/** Updates the state of the started hooks, and returns those that are still running. Needs no manifests. */
export async function followHooks({ journal, cluster, health }: BasePass): Promise<HookRun[]> {
  for (const [key, run] of Object.entries(hooksIn(journal))) {
    if (run.state !== "running" && run.state !== "starting") continue;
    const live = await cluster.read(run);
    const uid = live instanceof Failure ? undefined : uidOf(live);
    const wasCreated = run.state === "starting" && uid && uid !== run.replaces;
    await saveRun(
      journal,
      key,
      await withOutcome(wasCreated ? { ...run, state: "running", uid } : run, live, health),
    );
  }
  return Object.values(hooksIn(journal)).filter(({ state }) => state === "running");
}

/** Call this only at the end of an attempt, since a later hook may need an earlier hook, such as a ServiceAccount. */
export async function deleteEndedHooks(
  end: HookEnd,
  { journal, cluster, ports, id }: BasePass,
): Promise<void> {
  for (const [key, run] of Object.entries(hooksIn(journal))) {
    const isDue = run.state === end || (run.phase === "SyncFail" && run.state === "succeeded");
    if (!isDue || !run.uid || !run.deletedIf.some((policy) => policy === run.state)) continue;
    try {
      await cluster.delete(run, { uid: run.uid, propagation: "Background" });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.kind === "unavailable") return;
      ports.log.warn("a hook could not be deleted", { application: id, kind: run.kind, name: run.name });
    }
    journal.noteOperation({ hooks: { ...hooksIn(journal), [key]: { ...run, deletedIf: [] } } });
  }
}
