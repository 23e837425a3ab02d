import { keyedDigest } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import type { FieldPath } from "../../base/field-path.ts";
import { equal, type Json, type JsonObject, own } from "../../base/json.ts";
import { isHidden } from "../../dataflow/input.ts";
import { type LookupResult, objectsToRead, type Resolution, resolveInputs } from "../../dataflow/resolve.ts";
import type { OwnedObject } from "../../guard/claims/own.ts";
import { driftedPaths } from "../../guard/comparison.ts";
import { objectKey } from "../../kube/reference.ts";
import { isSecret, maskSecret } from "../../secrets/secret.ts";
import type { Pass } from "./context.ts";
import type { Wanted } from "./desired.ts";

export type Filled = Resolution & {
  /** A keyed digest of the manifest and its inputs' values. */
  readonly fingerprint: string;
  /** Whether `manifest` has its secret values, and not their masks. */
  readonly isRevealed: boolean;
};

/** Whether a secret value may be in the object, from Git or through an input. */
export function holdsSecrets({ manifest, inputs = [], sensitive, unstable }: Wanted): boolean {
  return isSecret(manifest) || !!sensitive || !!unstable || inputs.some(isHidden);
}

/** Fills an object's inputs from the live cluster. With `reveal`, secrets are unmasked, so the result can be applied. */
export async function fillInputs(object: Wanted, pass: Pass, { reveal = false } = {}): Promise<Filled> {
  const { manifest, inputs = [], unstable } = object;
  // The values in a secret input's conditions are not stored either, so they must come from Git.
  const inputsNeedGit = inputs.some(
    ({ secret, conditions }) => isSecret(manifest) || (secret && conditions.length > 0),
  );
  const isRevealed = inputsNeedGit || (reveal && (isSecret(manifest) || !!unstable));
  const consumer = isRevealed ? await object.reveal() : object;
  const keys = objectsToRead(consumer).map(objectKey);
  const sources = new Map(
    await Promise.all(keys.map(async (key) => [key, await lookUpSource(key, pass)] as const)),
  );
  const resolution = resolveInputs(
    consumer,
    (source) => sources.get(objectKey(source)) ?? { state: "absent" },
  );
  const values = resolution.readings.flatMap((reading) =>
    reading.obstacle ? [] : [[reading.input.output, reading.value]],
  );
  return { ...resolution, isRevealed, fingerprint: fingerprintOf(object, values, pass) };
}

export function fingerprintOf({ manifest }: Wanted, values: readonly Json[], { context }: Pass): string {
  return keyedDigest(context.digestKey, [manifest, values]);
}

/** The application that claimed the object before this one did, if any. */
export async function earlierOwner(owned: OwnedObject, { ports, id }: Pass): Promise<string | undefined> {
  const owner = (await ports.store.readObjects([owned.id]))[0]?.claims[0]?.application;
  return owner === id ? undefined : owner;
}

async function lookUpSource(key: string, pass: Pass): Promise<LookupResult> {
  const { desired, cluster, results, journal } = pass;
  const source = desired.byKey.get(key);
  const live = source && (await cluster.read(source.at));
  if (live instanceof Failure) return { state: "unreadable", reason: live.message };
  // The source's update was refused, so its status describes a manifest that Git no longer has.
  if (results.get(key)?.action === "fail") return { state: "waiting", reason: "its own change was refused" };
  if (!live) return { state: "absent" };
  // Naming another application's object must not be a way to read it.
  const owner =
    source.owned && !own(journal.record.inventory, key) && (await earlierOwner(source.owned, pass));
  return owner
    ? { state: "invalid", reason: `it belongs to application ${owner}` }
    : { state: "present", object: live };
}

type LiveDrift = {
  readonly paths: readonly FieldPath[];
  /** Paths that differ too, but are owned by a manager that `ignoreDifferences` names. */
  readonly ceded: readonly FieldPath[];
};

export async function driftIn(
  live: JsonObject,
  owned: OwnedObject,
  filled: Filled,
  { ports, context }: Pass,
): Promise<LiveDrift> {
  const { digestKey } = context;
  // Match inputs by their paths, since a second render gives new `Input` objects.
  const unmet = filled.readings.flatMap(({ input, obstacle }) => (obstacle ? [input.toFieldPaths] : []));
  const met = (owned.inputs ?? []).filter(
    (input) => !unmet.some((paths) => equal(paths, input.toFieldPaths)),
  );
  const manifest = filled.isRevealed ? maskSecret(filled.manifest, digestKey) : filled.manifest;
  const claim = { ...owned.claim, ...(owned.inputs && { declared: owned.declareWith(manifest, met) }) };
  const { ignoredManagers, ignoredExpressions, ...strict } = claim;
  const all = driftedPaths(live, strict, { digestKey });
  if (all.length === 0 || !(ignoredManagers || ignoredExpressions)) return { paths: all, ceded: [] };

  const [selected = []] = ignoredExpressions ? await ports.jq.selectPaths(ignoredExpressions, [live]) : [];
  const paths = driftedPaths(live, claim, { digestKey, selected: [[], selected] });
  const counted = new Set(paths.map((path) => JSON.stringify(path)));
  return { paths, ceded: all.filter((path) => !counted.has(JSON.stringify(path))) };
}
