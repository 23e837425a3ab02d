import { awaitedBy, isUnknown, unknown } from "../../apply/difference/unknown.ts";
import { attempt, Failure } from "../../base/failure.ts";
import { type IndexPath, parsePath, readPath, writePath } from "../../base/field-path.ts";
import { isList, type Json, type JsonObject } from "../../base/json.ts";
import { fill } from "../../dataflow/fill.ts";
import type { Input } from "../../dataflow/input.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { targetsOf } from "../../guard/claims/inputs.ts";
import { refillCommand } from "../../guard/stale.ts";
import { referenceTo } from "../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";

/** What one input writes, as far as a plan can tell. */
export type PredictedInput = {
  readonly input: Input;
  /** Undefined if the value is not known, or must not be shown. */
  readonly value?: Json;
  /** The text after "known once". Equal texts on both sides of a plan stand for equal values. */
  readonly waitsFor: string;
  /** False if the change leaves the value as it is. */
  readonly isChanging: boolean;
};

/** The object with each input's value, or an unknown in its place. */
export function withPredictedInputs(
  object: RenderedObject,
  predicted: readonly PredictedInput[],
): RenderedObject {
  let { manifest } = object;
  for (const each of predicted) {
    for (const target of targetsOf(manifest, [each.input])) manifest = written(manifest, target, each);
  }
  if (!isSecret(manifest)) return { ...object, manifest };
  // A masked Secret has all its keys in `data`, and a list of those that are plain text.
  const plain = predicted
    .flatMap(({ input }) => input.toFieldPaths.map(parsePath))
    .flatMap(([field, key]) => (field === "stringData" && key !== undefined ? `${key}` : []));
  return { ...object, manifest, stringKeys: [...(object.stringKeys ?? []), ...plain] };
}

function written(
  manifest: Manifest,
  target: string,
  { input, value, waitsFor, isChanging }: PredictedInput,
): Manifest {
  const path = parsePath(target);
  const reached = writablePrefix(manifest, path);
  const present = readPath(manifest, reached);
  if (isUnknown(present)) return writePath(manifest, reached, unknown(waitsFor, ...awaitedBy(present)));
  if (value !== undefined) {
    const filled = attempt(() => fill(manifest, { ...input, toFieldPaths: [target] }, value));
    if (!(filled instanceof Failure)) return filled;
  }
  // Where the value is merged with what Git has, an unknown would hide a change to Git's part.
  const isAppended = isList(present) && !input.operation;
  if (!isChanging && (isAppended || (input.operation?.toDataPath && present !== undefined))) return manifest;
  return writePath(manifest, reached, isAppended ? [...present, unknown(waitsFor)] : unknown(waitsFor));
}

/** The longest readable prefix of a path. An earlier input may have written a scalar or an unknown partway along. */
function writablePrefix(manifest: Manifest, path: IndexPath): IndexPath {
  const isBlocked = attempt(() => readPath(manifest, path)) instanceof Failure;
  return isBlocked ? writablePrefix(manifest, path.slice(0, -1)) : path;
}

/**
 * Notes on inputs whose values changed after the live consumer was last written. The diff does not show these, because
 * both sides of the plan have the new value.
 */
export function describePending(old: RenderedObject, next: RenderedObject, live: JsonObject): string[] {
  const targets = isSecret(next.manifest) ? [] : targetsOf(next.manifest, next.inputs ?? []);
  return [...new Set(targets)].flatMap((target) => {
    const [before, after, stored] = [old.manifest, next.manifest, live].map((side) =>
      attempt(() => readPath(side, parsePath(target))),
    );
    // Compare scalars only, because the server adds defaults to lists and maps.
    const isPending =
      typeof after !== "object" && after !== undefined && after === before && after !== stored;
    return isPending && !isUnknown(after) && (after || stored)
      ? `${describeManifest(next.manifest)}: the input for ${target} has a new value, which the next apply writes; or run ${refillCommand(referenceTo(next.manifest))}`
      : [];
  });
}
