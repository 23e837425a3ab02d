// Turns the prediction of a write into what a plan says of one object.

import { type Difference, differences } from "../../apply/difference/difference.ts";
import { holdsUnknown } from "../../apply/difference/unknown.ts";
import {
  describeUnlisted,
  type RefusedField,
  refusalNear,
  toForce,
} from "../../apply/immutability/refusals.ts";
import { strongest } from "../../apply/immutability/rules.ts";
import { type Prediction, predictWrite, type WriteRequest } from "../../apply/predict/predict.ts";
import { isSecretAt } from "../../apply/update/written.ts";
import { newProblemsIn } from "../../apply/validation/new-problems.ts";
import { describeProblem } from "../../apply/validation/validity.ts";
import { Failure } from "../../base/failure.ts";
import { isWithin, type PointerPath, valueInManifest } from "../../base/field-path.ts";
import { equal, type JsonObject, without } from "../../base/json.ts";
import { type Manifest, SERVER_METADATA } from "../../kube/manifest.ts";
import type { Change, Resource } from "../model/resource.ts";
import { toChanges } from "./change.ts";
import { dataAtRiskIn, describeRecreation, replacementUnder } from "./consequences.ts";
import { withMasks } from "./live-secret.ts";
import {
  changesBeyondGit,
  describeBeyondGit,
  describeDepartures,
  describeEmptyMaps,
  describeType,
  describeUnremoved,
  remedyForRepeat,
  repeatsMetBy,
} from "./surprises.ts";

export type Effect = Pick<
  Resource,
  "action" | "changes" | "replacement" | "refusal" | "dataAtRisk" | "warnings"
>;

export type PlannedWrite = Omit<WriteRequest, "glimpse"> & {
  /** A hook, or an object with no name: each sync creates a new object. */
  readonly isMadeAnew: boolean;
  /** Whether a sync writes the object even if that changes nothing. */
  readonly isAlwaysWritten: boolean;
  /** The paths at which the write keeps the live values. */
  readonly kept?: readonly PointerPath[];
};

const UNLISTED_METADATA = ["name", "generateName", "managedFields", ...SERVER_METADATA];
const DROP_REPLACE = "stop using Replace=true for it, since a replace drops the fields that the cluster set";
const MISSING = "it is missing from the cluster, so the sync creates it";

/**
 * The listed changes are those that the write makes to what the earlier manifest created, so they never hold a live
 * value. The verdict is on the write over the live object, if that is known. Throws if the manifest is invalid.
 */
export async function effectOf(write: PlannedWrite): Promise<Effect> {
  const { manifest, earlier, live, isMadeAnew } = write;
  const fromGit = await predictWrite({
    ...write,
    live: isMadeAnew || live === null ? null : undefined,
    glimpse: live ?? undefined,
  });
  const overLive = await predictOverLive(write);
  const verdict = overLive ?? fromGit;
  if (verdict.invalid) throw withLossByForce(verdict.invalid, write);

  const found = earlier ? fromGit.differences : fieldsCreated(write, fromGit.fresh);
  const listed = earlier ? found : [];
  const isWritten = found.length > 0 || !earlier || write.isAlwaysWritten;
  const refused = isWritten ? verdict.refused : [];
  const isForced = isWritten && verdict.outcome === "recreated" && write.method === "replace";
  const isMissing = !!earlier && live === null && !isMadeAnew && isWritten;
  const replacement = replacementFor(refused, isForced, verdict, write);
  const changes = toListed(found, refused, manifest);
  const isUpdated = overLive && isWritten && !replacement;
  const beyondGit = isUpdated ? changesBeyondGit(overLive, listed, write, write.kept) : [];
  // Controllers put their labels and annotations back, so losing those alone is not counted as an update.
  const isChanged = changes.length > 0 || beyondGit.some(({ steps }) => steps[0] !== "metadata");
  const action = replacement?.action ?? (isMissing || !earlier ? "create" : isChanged ? "update" : "same");
  return {
    action,
    changes,
    ...replacement,
    ...(verdict.obstacle && { refusal: verdict.obstacle }),
    warnings: [
      ...withoutCrdBreaks(verdict.doubts, write),
      ...(isMissing ? [MISSING] : []),
      ...(isForced
        ? []
        : describeUnlisted(overLive ? refused : refused.filter(({ isOfResult }) => isOfResult), listed)),
      ...(earlier && action !== "same" ? describeType(write) : []),
      ...describeDepartures(fromGit, write, action !== "replace", overLive),
      ...describeBeyondGit(beyondGit, write),
      ...(isUpdated ? describeUnremoved(overLive, listed, write) : []),
      ...(action === "replace" ? [] : describeEmptyMaps(write)),
      ...(replacement?.replacement?.sync === "recreates"
        ? describeRecreation(manifest, write, refused.length > 0)
        : []),
    ],
  };
}

/** The check `crd-breaking-change` reports what a change to the object's CRD makes invalid. */
function withoutCrdBreaks(doubts: readonly string[], write: PlannedWrite): readonly string[] {
  const { manifest, kind, earlier, unknownPaths } = write;
  if (doubts.length === 0 || earlier?.manifest.apiVersion !== manifest.apiVersion) return doubts;
  const reported = newProblemsIn(manifest, earlier.kind, kind, unknownPaths).map(describeProblem);
  return doubts.filter((doubt) => !reported.some((problem) => doubt.startsWith(problem)));
}

/** kubectl deletes a forced object before it learns that the new one is invalid. */
function withLossByForce(
  invalid: Failure,
  { manifest, method, force, earlier, live }: PlannedWrite,
): Failure {
  if (!force || method === "server-side" || !(live === undefined ? earlier : live)) return invalid;
  const loss = dataAtRiskIn(manifest);
  const message = `${invalid.message}; with Force=true the sync may delete the object before it fails${loss ? `, and ${loss}` : ""}`;
  return new Failure(invalid.kind, message, { cause: invalid });
}

/** Undefined where there is no live object that the manifest can be compared with. */
async function predictOverLive(write: PlannedWrite): Promise<Prediction | undefined> {
  const { manifest, live, isMadeAnew, unknownPaths = [] } = write;
  if (!live || live.apiVersion !== manifest.apiVersion) return undefined;
  if (isMadeAnew || unknownPaths.length > 0 || holdsUnknown(manifest)) return undefined;
  return predictWrite({ ...write, live: isSecretAt(manifest, ["data"]) ? withMasks(live, write) : live });
}

/** A new object's fields as they are written, since defaults would bury them. */
function fieldsCreated({ manifest, kind }: PlannedWrite, fresh: JsonObject): Difference[] {
  const metadata = Object.entries(without(manifest.metadata, UNLISTED_METADATA)).filter(
    ([, value]) => value !== null && !equal(value, {}),
  );
  // A Secret's `stringData` is stored as `data`.
  const source = isSecretAt(manifest, ["data"]) ? { ...manifest, data: fresh.data ?? null } : manifest;
  const parts = Object.entries(without(source, ["apiVersion", "kind"])).filter(([name]) =>
    Object.hasOwn(fresh, name),
  );
  const listed: JsonObject = { ...Object.fromEntries(parts), metadata: Object.fromEntries(metadata) };
  return differences({ metadata: {} }, listed, kind.schema);
}

function toListed(
  found: readonly Difference[],
  refused: readonly RefusedField[],
  manifest: Manifest,
): Change[] {
  return found.flatMap((difference) =>
    toChanges(difference, isSecretAt(manifest, difference.steps), toForce(refusalNear(difference, refused))),
  );
}

/** `isForced`: the object is deleted and recreated, whether or not an update would do. */
function replacementFor(
  refused: readonly RefusedField[],
  isForced: boolean,
  { recreatesIfRefused }: Prediction,
  write: PlannedWrite,
): Pick<Effect, "action" | "replacement" | "dataAtRisk"> | undefined {
  const action = isForced ? "replace" : strongest(refused)?.action;
  if (!action) return undefined;
  const manifest = write.earlier?.manifest ?? write.manifest;
  const dataAtRisk = dataAtRiskIn(manifest);
  return {
    action,
    replacement: replacementUnder({ force: recreatesIfRefused }, manifest, sparingRemedy(refused, write)),
    ...(dataAtRisk && { dataAtRisk }),
  };
}

/** A remedy that keeps the object, if one covers every refused field. */
function sparingRemedy(refused: readonly RefusedField[], write: PlannedWrite): string | undefined {
  const { manifest, method, earlier } = write;
  const repeat = repeatsMetBy(write).find(({ list }) =>
    refused.every(({ steps, isOfResult }) => isOfResult && isWithin(steps, list)),
  );
  if (repeat?.hasOwnKeys) return remedyForRepeat(repeat);
  const isSetByCluster = ({ steps }: RefusedField) =>
    !isSecretAt(manifest, steps) &&
    [manifest, earlier?.manifest].every((side) => valueInManifest(side, steps) === undefined);
  if (method === "replace" && refused.every(isSetByCluster)) return DROP_REPLACE;
  const [remedy, ...others] = new Set(refused.map((refusal) => refusal.remedy));
  return others.length === 0 ? remedy : undefined;
}
