import type { WriteOptions } from "../../apply/write-options.ts";
import { ownWriteOptionsOf, syncOption } from "../../argo/application/sync-options.ts";
import { at, type JsonObject, own } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { keptRandomPaths, withLiveSecrets, withLiveValues } from "../../sync/live-values.ts";
import { refuseUnfilled } from "../../sync/placeholders.ts";
import type { Result } from "../../sync/record.ts";
import type { Takeover } from "../../sync/takeover.ts";
import { driftIn, earlierOwner, type Filled, fillInputs, ignoredIn, takeoverIn } from "./assess.ts";
import { readable, uidOf } from "./cluster.ts";
import { type Pass, resultFor } from "./context.ts";
import type { NonHook, Wanted } from "./desired.ts";

/** A write that is ready to be checked or sent. A forced `replace` deletes the object without trying an update. */
export type Write = WriteOptions & {
  readonly object: NonHook;
  /** With its secret values, its inputs, and the live values that it keeps. */
  readonly manifest: Manifest;
  readonly live: JsonObject | undefined;
  readonly fingerprint: string;
  readonly takeover?: Takeover;
};

export function heldResult({ at }: Wanted, { unsatisfied }: Filled): Result {
  return resultFor(at, "wait", `held for ${unsatisfied.map(({ reason }) => reason).join("; ")}`);
}

export function writeOptionsIn({ manifest }: Wanted, live: JsonObject | undefined, pass: Pass): WriteOptions {
  return ownWriteOptionsOf(manifest, pass.application.spec.syncPolicy?.syncOptions ?? [], live);
}

/**
 * The write that makes a live object match Git, or the result that says why there is none. Undefined if the object matches
 * already. Without `heals`, only a change from Git or from an input counts, and drift does not.
 */
export async function prepareWrite(
  object: NonHook,
  { heals }: { heals: boolean },
  pass: Pass,
): Promise<Write | Result | undefined> {
  const { inventory, operation } = pass.journal.record;
  const live = readable(await pass.cluster.read(object.at));
  const filled = await fillInputs(object, pass);
  if (filled.held) return heldResult(object, filled);

  const entry = own(inventory, object.key);
  const isChanged = entry?.fingerprint !== filled.fingerprint;
  // Once the earlier run is gone, only the inventory has its uid.
  const isRerun =
    operation?.phase === "Running" && !!operation.reruns?.includes(uidOf(live) ?? entry?.uid ?? "");
  if (!isChanged && !heals && !isRerun) return undefined;
  if (at(live, "metadata", "deletionTimestamp")) return resultFor(object.at, "wait", "it is being deleted");
  // Without an earlier fingerprint, as when driftgate takes over, nothing shows that Git has changed.
  const isChangedInGit = isChanged && entry?.fingerprint !== undefined;
  const keepsIgnored =
    !isChangedInGit || syncOption("RespectIgnoreDifferences", object.manifest, pass.application) === "true";
  const drift = live && (await driftIn(live, object.owned, filled, pass));
  const takeover = live && takeoverIn(live, object, { filled, keepsIgnored }, pass);
  const differs = !drift || drift.paths.length > 0 || takeover?.hasDroppedFields || entry?.hasDroppedFields;
  if (!isChanged && !differs && !isRerun && entry?.uid === uidOf(live)) return undefined;

  // All applications write as one manager, so two would take each other's fields away for ever.
  const owner = live && (await earlierOwner(object.owned, pass));
  if (owner) return resultFor(object.at, "leave", `application ${owner} claimed it first`);

  const { fingerprint } = filled;
  const { manifest: revealed } = await fillInputs(object, pass, { reveal: true });
  if (!live) return { object, manifest: revealed, live, fingerprint, method: "server-side", force: false };
  const ignored = ignoredIn(object, pass);
  const random = isChanged ? keptRandomPaths(object, entry?.randomIds) : (object.unstable ?? []);
  const kept = [...random, ...(keepsIgnored ? [...ignored.paths, ...(drift?.ceded ?? [])] : [])];
  const manifest = withLiveValues(withLiveSecrets(revealed, object, live, random), live, kept);
  refuseUnfilled(manifest, live, object);

  const { method, force } = writeOptionsIn(object, live, pass);
  // A replace also removes what others have set. So it needs a change from Git, and no ignored field to be kept.
  const keepsOthers = keepsIgnored && Object.values(ignored).some(({ length }) => length > 0);
  const replaces = force ? isRerun : (isChangedInGit || (isChanged && differs)) && !keepsOthers;
  const write = { object, manifest, live, fingerprint, force };
  return method === "replace" && replaces
    ? { ...write, method }
    : { ...write, method: "server-side", takeover };
}
