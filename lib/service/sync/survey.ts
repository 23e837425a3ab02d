import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import type { Unsatisfied } from "../../dataflow/resolve.ts";
import { annotation } from "../../kube/manifest.ts";
import { bareReference } from "../../kube/reference.ts";
import { healthOf } from "../../sync/health/health.ts";
import type { ObjectSyncState, Survey } from "../../sync/record.ts";
import { driftIn, type Filled, fillInputs } from "./assess.ts";
import type { Pass } from "./context.ts";
import type { Wanted } from "./desired.ts";
import { findLeftovers } from "./prune.ts";

/** Compares the cluster with the revision, and writes nothing. `problem` says why some objects are unknown. */
export async function survey(revision: number, pass: Pass): Promise<{ survey: Survey; problem?: string }> {
  const { desired, journal, cluster } = pass;
  const { operation } = journal.record;
  const objects: Record<string, ObjectSyncState> = {};
  const unsatisfied: Unsatisfied[] = [];
  const fingerprints: string[] = [];
  let problem: string | undefined;

  for (const object of desired.objects.filter(({ owned, inputs }) => owned || inputs)) {
    try {
      const filled = await fillInputs(object, pass);
      // A hook waits for nothing between syncs.
      if (object.owned || operation?.phase === "Running") unsatisfied.push(...filled.unsatisfied);
      if (object.inputs) fingerprints.push(filled.fingerprint);
      if (object.owned) objects[object.key] = await syncStateOf(object, filled, pass);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problem ??= error.message;
      if (object.owned) objects[object.key] = { status: "Unknown" };
    }
  }

  const extra = (await findLeftovers((key) => desired.byKey.has(key), pass))
    .filter(
      ({ live }) => !annotation(live, "argocd.argoproj.io/compare-options")?.includes("IgnoreExtraneous"),
    )
    .map(({ entry }) => bareReference(entry));
  const inputs = fingerprints.length > 0 ? digest([fingerprints, unsatisfied]) : undefined;
  return { survey: { revision, objects, extra, unsatisfied, inputs }, problem: problem ?? cluster.outage };
}

async function syncStateOf({ key, at, owned }: Wanted, filled: Filled, pass: Pass): Promise<ObjectSyncState> {
  const live = await pass.cluster.read(at);
  if (live instanceof Failure || !owned) return { status: "Unknown" };
  if (!live) return { status: "OutOfSync", health: { status: "Missing" } };
  const health = healthOf(live);
  const isBlind = filled.unsatisfied.some(({ state }) => state === "unreadable");
  // Drift shows a changed field. A field that Git has dropped shows only in the fingerprint.
  const applied = own(pass.journal.record.inventory, key)?.fingerprint ?? filled.fingerprint;
  const differs =
    filled.held ||
    applied !== filled.fingerprint ||
    (await driftIn(live, owned, filled, pass)).paths.length > 0;
  return { status: isBlind ? "Unknown" : differs ? "OutOfSync" : "Synced", ...(health && { health }) };
}
