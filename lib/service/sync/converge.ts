import { ownWriteOptionsOf, syncOption } from "../../argo/application/sync-options.ts";
import { Failure } from "../../base/failure.ts";
import { at, equal, type JsonObject, objectAt, own, without } from "../../base/json.ts";
import { compileIgnoreRules } from "../../desired/objects/ignore.ts";
import type { OwnedObject } from "../../guard/claims/own.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { replacementUnder } from "../../plan/objects/consequences.ts";
import { keptRandomPaths, withLiveSecrets, withLiveValues } from "../../sync/live-values.ts";
import type { Intended, Result } from "../../sync/record.ts";
import { Refused } from "../ports/cluster-writer.ts";
import { driftIn, earlierOwner, type Filled, fillInputs } from "./assess.ts";
import { readable, uidOf } from "./cluster.ts";
import { type Pass, resultFor } from "./context.ts";
import type { Wanted } from "./desired.ts";
import { intend, noteApplied } from "./journal.ts";
import { asApplied, awaitsDefinition } from "./write.ts";

type NonHook = Wanted & { readonly owned: OwnedObject };

type ConvergeOptions = {
  /** Whether to undo drift, in addition to applying changes from Git or from inputs. */
  readonly heals: boolean;
  /** The objects that are known to be written next, so that one intent covers them all. */
  readonly upcoming: readonly Intended[];
};

const CONFLICT_RETRIES = 3;

export function heldResult({ at }: Wanted, { unsatisfied }: Filled): Result {
  return resultFor(at, "wait", `held for ${unsatisfied.map(({ reason }) => reason).join("; ")}`);
}

/** Makes one live object match Git. Undefined if it matches already. */
export async function converge(
  object: NonHook,
  options: ConvergeOptions,
  pass: Pass,
): Promise<Result | undefined> {
  for (let retries = 0; ; retries++) {
    try {
      return await convergeOnce(object, options, pass);
    } catch (error) {
      if (!(error instanceof Refused && error.reason === "Conflict") || retries === CONFLICT_RETRIES)
        throw error;
      await pass.cluster.readAgain(object.at);
    }
  }
}

async function convergeOnce(
  object: NonHook,
  { heals, upcoming }: ConvergeOptions,
  pass: Pass,
): Promise<Result | undefined> {
  const { cluster, journal } = pass;
  const live = readable(await cluster.read(object.at));
  const filled = await fillInputs(object, pass);
  if (filled.held) return heldResult(object, filled);

  const entry = own(journal.record.inventory, object.key);
  const isChanged = entry?.fingerprint !== filled.fingerprint;
  if (!isChanged && !heals) return undefined;
  if (at(live, "metadata", "deletionTimestamp")) return resultFor(object.at, "wait", "it is being deleted");
  const drift = live && (await driftIn(live, object.owned, filled, pass));
  if (!isChanged && entry?.uid === uidOf(live) && drift?.paths.length === 0) return undefined;

  // All applications write as one manager, so two would take each other's fields away for ever.
  const owner = live && (await earlierOwner(object.owned, pass));
  if (owner) return resultFor(object.at, "leave", `application ${owner} claimed it first`);
  if (await awaitsDefinition(object, pass))
    return resultFor(object.at, "wait", "its CRD is not established yet");

  const { manifest } = await fillInputs(object, pass, { reveal: true });
  const random = isChanged ? keptRandomPaths(object, entry?.randomIds) : (object.unstable ?? []);
  const kept = [
    ...random,
    ...(!isChanged || syncOption("RespectIgnoreDifferences", manifest, pass.application) === "true"
      ? [...ignoredPaths(object, pass), ...(drift?.ceded ?? [])]
      : []),
  ];
  if (isChanged || entry?.uid !== uidOf(live)) await intend(journal, object.at, upcoming);
  const { stored, action } = await write(
    object,
    live ? withLiveValues(withLiveSecrets(manifest, object, live, random), live, kept) : manifest,
    live,
    pass,
  );
  const randomIds = object.unknown?.flatMap(({ isRenewed, id }) => (isRenewed ? id : []));
  if (stored)
    noteApplied(journal, object.at, stored, {
      fingerprint: filled.fingerprint,
      ...(randomIds && { randomIds }),
    });
  return (
    action &&
    resultFor(object.at, action, action === "wait" ? "it is being deleted, to be replaced" : undefined)
  );
}

function ignoredPaths({ manifest, selected = [] }: Wanted, { application: { spec }, context }: Pass) {
  const sharedIgnores = context.fleet.installation.sharedIgnores;
  return [...compileIgnoreRules({ spec, sharedIgnores })(manifest).paths, ...selected];
}

type Written = { readonly stored?: JsonObject; readonly action?: Result["action"] };

async function write(
  object: Wanted,
  manifest: Manifest,
  live: JsonObject | undefined,
  pass: Pass,
): Promise<Written> {
  try {
    const stored = await pass.cluster.apply(object.at, asApplied(manifest, live));
    return { stored, action: !live ? "create" : isSame(live, stored) ? undefined : "update" };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (error.status === 404 && isAheadOfServer(object, pass)) {
      if (pass.dryRun) return { action: "create" };
      throw new Failure("unavailable", "its CRD is not served yet");
    }
    if (!live || error.status !== 422 || !(await wouldBeCreated(object, manifest, pass))) throw error;
    const options = ownWriteOptionsOf(manifest, pass.application.spec.syncPolicy?.syncOptions ?? []);
    const replacement = replacementUnder(options, manifest);
    if (replacement.sync === "recreates") return replace(object, manifest, live, pass);
    throw new Refused(`the update is refused, so ${replacement.remedy}: ${error.message}`, error);
  }
}

/** Whether a 404 is expected, because this pass just created the object's CRD or namespace, or did so as a dry run. */
function isAheadOfServer(
  { manifest, at: { namespace } }: Wanted,
  { desired, results, dryRun }: Pass,
): boolean {
  const definition = desired.definitionOf(manifest);
  if (definition && ["create", "update"].includes(results.get(definition.key)?.action ?? "")) return true;
  const isItsNamespace = ({ kind, name }: Result) => kind === "Namespace" && name === namespace;
  return (
    dryRun && [...results.values()].some((result) => isItsNamespace(result) && result.action === "create")
  );
}

/**
 * Checks that the manifest is valid in itself, since an object must never be deleted for an invalid replacement. The
 * server validates before it checks the name, so `AlreadyExists` means valid.
 */
async function wouldBeCreated({ at }: Wanted, manifest: Manifest, { cluster }: Pass): Promise<boolean> {
  try {
    await cluster.tryCreate(at, asApplied(manifest));
    return true;
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return error.reason === "AlreadyExists";
  }
}

async function replace(
  { at }: Wanted,
  manifest: Manifest,
  live: JsonObject,
  { cluster, journal, dryRun }: Pass,
): Promise<Written> {
  await intend(journal, at);
  await cluster.delete(at, { uid: uidOf(live) ?? "", propagation: "Background" });
  if (dryRun) return { action: "replace" };
  if (readable(await cluster.read(at))) return { action: "wait" };
  return { stored: await cluster.apply(at, asApplied(manifest)), action: "replace" };
}

/** Taking over fields that have the right values already is no update. */
function isSame(before: JsonObject, after: JsonObject): boolean {
  const content = ({ metadata, ...rest }: JsonObject) => ({
    ...rest,
    metadata: without(objectAt(metadata), ["managedFields", "resourceVersion"]),
  });
  return equal(content(before), content(after));
}
