import { type Difference, differences } from "../../apply/difference/difference.ts";
import { holdsUnknown } from "../../apply/difference/unknown.ts";
import {
  describeUnlisted,
  refusalNear,
  refusalsOf,
  refusedIn,
  toForce,
} from "../../apply/immutability/refusals.ts";
import { type ObjectUpdate, type Refusal, strongest } from "../../apply/immutability/rules.ts";
import { refusedTransitions } from "../../apply/immutability/transitions.ts";
import {
  type PredictedUpdate,
  predictOverLive,
  predictUpdate,
  type TypedManifest,
  type WriteMode,
} from "../../apply/update/predict-update.ts";
import { isSecretAt } from "../../apply/update/written.ts";
import type { WriteOptions } from "../../apply/write-options.ts";
import { valueInManifest } from "../../base/field-path.ts";
import { equal, isObject, type JsonObject, stringifyJson, without } from "../../base/json.ts";
import { type Manifest, SERVER_METADATA } from "../../kube/manifest.ts";
import { asStored } from "../../kube/normalise/stored.ts";
import type { Change, Resource } from "../model/resource.ts";
import { toChanges } from "./change.ts";
import { dataAtRiskIn, replacementUnder } from "./consequences.ts";

export type Effect = Pick<Resource, "action" | "changes" | "replacement" | "dataAtRisk" | "warnings">;

type EffectContext = Pick<ObjectUpdate, "find"> & {
  /** Null if the object is known to be absent from the cluster. */
  readonly live?: JsonObject | null;
  /** Some values are random or encrypted, and the manifest has placeholders for them. */
  readonly hasUnknownFields: boolean;
  readonly sync: WriteOptions;
  /** A hook, or an object with no name: each sync creates a new object. */
  readonly isMadeAnew: boolean;
};

const UNLISTED_METADATA = ["name", "generateName", "managedFields", ...SERVER_METADATA];
const MISSING = "it is missing from the cluster, so the sync creates it";
const RECREATED = "Force=true,Replace=true deletes and recreates it, though this change needs only an update";

const MAX_KEPT = 10;
const MAX_VALUE_LENGTH = 80;

/** The effect of creating an object. Lists its fields as written, since defaults would bury them. */
export async function creation(next: TypedManifest, context: EffectContext): Promise<Effect> {
  const { manifest, kind } = next;
  const stored = asStored(manifest, kind);
  await refusedTransitions({ after: stored }, kind.schema, []);
  const metadata = Object.entries(without(manifest.metadata, UNLISTED_METADATA)).filter(
    ([, value]) => value !== null && !equal(value, {}),
  );
  // A Secret's `stringData` is stored as `data`.
  const source = isSecretAt(manifest, ["data"]) ? { ...manifest, data: stored.data ?? null } : manifest;
  const parts = Object.entries(without(source, ["apiVersion", "kind"])).filter(([name]) =>
    Object.hasOwn(stored, name),
  );
  const listed: JsonObject = { ...Object.fromEntries(parts), metadata: Object.fromEntries(metadata) };
  const found = differences({ metadata: {} }, listed, kind.schema);
  const refused = (await overLive(undefined, next, context))?.refused ?? [];
  const refusals = found.map((difference) => refusalNear(difference, refused));
  return {
    action: "create",
    changes: toListed(found, refusals, manifest),
    ...replacementFor(refused, manifest, context.sync),
    warnings: [...describeUnlisted(refused, []), ...describeEmptyMaps(next)],
  };
}

/** The changes are those between the two manifests. Immutability is judged against the live object, if it is known. */
export async function transition(
  old: TypedManifest,
  next: TypedManifest,
  context: EffectContext,
): Promise<Effect> {
  const { manifest, kind } = next;
  const { sync, isMadeAnew, find } = context;
  const live = context.live ?? undefined;
  const write = writeUnder(context);
  const sides = predictUpdate(old, next, write, live);
  const found = differences(sides.before, sides.after, kind.schema);
  const isMissing = context.live === null && !isMadeAnew && found.length > 0;
  if (isMissing) await refusedTransitions({ after: sides.fresh }, kind.schema, []);

  const actual = found.length > 0 ? await overLive(old, next, context) : undefined;
  const refusals = actual
    ? found.map((difference) => refusalNear(difference, actual.refused))
    : await refusalsOf(found, { ...sides, live, find }, next, write);
  const changes = toListed(found, refusals, manifest);
  const replacement = replacementFor(actual?.refused ?? refusals, old.manifest, sync);

  const action = replacement?.action ?? (isMissing ? "create" : changes.length > 0 ? "update" : "same");
  const isRecreated = action === "update" && sync.method === "replace" && sync.force && !isMadeAnew;
  const dataAtRisk = isRecreated && dataAtRiskIn(old.manifest);
  return {
    action,
    changes,
    ...replacement,
    ...(dataAtRisk && { dataAtRisk }),
    warnings: [
      ...(isMissing ? [MISSING] : []),
      ...describeUnlisted(actual?.refused ?? [], found),
      ...(action === "same" ? [] : describeType(next, old.manifest)),
      ...(action === "replace"
        ? []
        : [...describeKept(sides, next, actual?.after), ...describeEmptyMaps(next)]),
      ...(isRecreated ? [RECREATED] : []),
    ],
  };
}

function writeUnder({ isMadeAnew, live, sync }: EffectContext): WriteMode {
  if (isMadeAnew || live === null) return "create";
  return sync.method === "replace" ? "put" : "apply";
}

/** Undefined where there is no live object that the manifest can be compared with. */
async function overLive(old: TypedManifest | undefined, next: TypedManifest, context: EffectContext) {
  const { live, find, isMadeAnew, hasUnknownFields } = context;
  const { manifest } = next;
  if (!live || live.apiVersion !== manifest.apiVersion) return undefined;
  if (isMadeAnew || hasUnknownFields || holdsUnknown(manifest)) return undefined;
  const write = writeUnder(context);
  const sides = predictOverLive(old, next, write, live);
  return { after: sides.after, refused: await refusedIn({ ...sides, live, find }, next, write) };
}

function toListed(
  found: readonly Difference[],
  refusals: readonly (Refusal | undefined)[],
  manifest: Manifest,
): Change[] {
  return found.flatMap((difference, i) =>
    toChanges(difference, isSecretAt(manifest, difference.steps), toForce(refusals[i])),
  );
}

function replacementFor(
  refusals: readonly (Refusal | undefined)[],
  manifest: Manifest,
  sync: WriteOptions,
): Pick<Effect, "action" | "replacement" | "dataAtRisk"> | undefined {
  const action = strongest(refusals)?.action;
  if (!action) return undefined;
  const dataAtRisk = dataAtRiskIn(manifest);
  // Offer a field's remedy only if it covers every refused field.
  const remedies = new Set(refusals.flatMap((refusal) => (refusal ? [refusal.remedy] : [])));
  return {
    action,
    replacement: replacementUnder(sync, manifest, remedies.size === 1 ? [...remedies][0] : undefined),
    ...(dataAtRisk && { dataAtRisk }),
  };
}

function describeType({ manifest, kind }: TypedManifest, old?: Manifest): string[] {
  const { apiVersion } = manifest;
  return [
    kind.origin === "none" &&
      `no schema for ${manifest.kind} in ${apiVersion}: its defaults, list keys and immutable fields are not known`,
    old &&
      old.apiVersion !== apiVersion &&
      `${old.apiVersion} and ${apiVersion} are compared as written, though the API server converts between them`,
  ].filter((warning) => typeof warning === "string");
}

/**
 * Warnings for fields that survive the update though the new manifest would not create them. `overLive` is the
 * predicted result over the live object, if that is known.
 */
function describeKept(
  { fresh, after }: PredictedUpdate,
  { manifest, kind }: TypedManifest,
  overLive?: JsonObject,
): string[] {
  // An unknown may be what a default depends on.
  if (equal(fresh, after) || holdsUnknown(fresh)) return [];
  return differences(fresh, after, kind.schema)
    .filter(({ steps, next }) => steps.at(-1) !== "serviceAccount" && next !== undefined)
    .filter(({ steps }) => !overLive || valueInManifest(overLive, steps) !== undefined)
    .flatMap((difference) => toChanges(difference, isSecretAt(manifest, difference.steps)))
    .slice(0, MAX_KEPT)
    .map(({ path, new: value }) => {
      const text = value === undefined ? "" : stringifyJson(value);
      const kept = text && text.length <= MAX_VALUE_LENGTH ? `the value ${text}` : "its value";
      return `${path} is not in the manifest, but keeps ${kept} in the cluster`;
    });
}

/** The server does not store an empty map, so it sees a second apply as a change to an immutable field. */
function describeEmptyMaps({ manifest, kind }: TypedManifest): string[] {
  const frozen = manifest.immutable === true ? ["data", "binaryData"] : [];
  const fields = kind.schema.ref === "storage.v1.StorageClass" ? ["parameters"] : frozen;
  return fields
    .filter((field) => kind.origin === "built-in" && isObject(manifest[field]) && equal(manifest[field], {}))
    .map(
      (field) => `${field} is an empty map, which a server-side apply can refuse as a change: leave it out`,
    );
}
