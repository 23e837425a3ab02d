// The one predictor of writes. It sends a manifest, in thought, and says what the cluster holds afterwards.

import { attempt, Failure } from "../../base/failure.ts";
import type { PointerPath } from "../../base/field-path.ts";
import type { JsonObject } from "../../base/json.ts";
import { whyTooLarge } from "../client-side/apply.ts";
import { recreatesBinding } from "../client-side/auth-reconcile.ts";
import { type Difference, differences } from "../difference/difference.ts";
import { type RefusedField, refusedAmong } from "../immutability/refusals.ts";
import { type ObjectUpdate, strongest } from "../immutability/rules.ts";
import { refusedTransitions } from "../immutability/transitions.ts";
import { checkValidity } from "../validation/validity.ts";
import type { TypedManifest, WriteOptions, WrittenManifest } from "../write-options.ts";
import { createdBy, type Prior, priorFromEarlier, priorFromLive, withChoices } from "./prior.ts";
import { sendOver } from "./send.ts";
import { asUpdated } from "./stored-by-kind.ts";

export type WriteRequest = TypedManifest &
  WriteOptions &
  Pick<ObjectUpdate, "find"> & {
    /** The manifest that was written before this one. Without it and without `live`, the write is a creation. */
    readonly earlier?: WrittenManifest;
    /** The object in the cluster, or null if there is none. If undefined, it is taken to be as `earlier` created it. */
    readonly live?: JsonObject | null;
    /** In place of `live`: an object that tells only its status and what the cluster allocated, such as an address. */
    readonly glimpse?: JsonObject;
    /** Where the manifest has stand-ins, which are not checked. */
    readonly unknownPaths?: readonly PointerPath[];
  };

/** Its objects are as `asStored` gives them. They hold raw values, so never show them to users. */
export type Prediction = {
  /** `unsent`: a client-side apply finds nothing to patch, so no request is made and no webhook is called. */
  readonly outcome: "created" | "updated" | "unsent" | "recreated" | "refused";
  /** For a creation, this is what `earlier` had made, if there is one. */
  readonly before?: JsonObject;
  /** If the write is refused, this is what the server was asked to store. */
  readonly after: JsonObject;
  readonly differences: readonly Difference[];
  /** What the manifest makes where there is no object. */
  readonly fresh: JsonObject;
  /** What the server refuses, or may refuse, to update. A new object would be accepted. */
  readonly refused: readonly RefusedField[];
  /** Whether a refused update makes the writer delete and recreate the object. */
  readonly recreatesIfRefused: boolean;
  /** Why this way of writing cannot deliver the manifest, though the object is valid. */
  readonly obstacle?: string;
  /** Why the server refuses the object, however it is written. */
  readonly invalid?: Failure;
  /** What only some servers refuse. */
  readonly doubts: readonly string[];
};

type Update = Pick<Prediction, "outcome" | "after" | "refused" | "obstacle"> &
  Partial<Pick<Prediction, "differences">>;

export async function predictWrite(request: WriteRequest): Promise<Prediction> {
  const { manifest, kind, method, earlier, live, unknownPaths } = request;
  const fresh = createdBy(request);
  const modelled = live || !earlier ? undefined : priorFromEarlier(earlier, request);
  const prior = live
    ? priorFromLive(live, kind)
    : live === undefined && modelled && withChoices(modelled, request, fresh, request.glimpse);
  const recreatesIfRefused =
    request.force || (method === "client-side" && !!prior && recreatesBinding(manifest, prior.object));

  const update: Update = prior
    ? await predictUpdate(prior, request, fresh, recreatesIfRefused)
    : { outcome: "created", after: fresh, refused: [] };
  const { outcome, after } = update;
  const isNew = outcome === "created" || outcome === "recreated";
  const checked = attempt(() =>
    checkValidity(manifest, kind, unknownPaths, method, { old: earlier?.manifest, live }),
  );
  const invalid =
    checked instanceof Failure ? checked : isNew ? await whyNotCreated(fresh, request) : undefined;
  const obstacle =
    update.obstacle ??
    (method === "client-side" && outcome !== "unsent" ? whyTooLarge(manifest, after) : undefined);
  // A new object gets nothing of what the cluster chose for the old one.
  const before = isNew && modelled ? modelled.stored : prior ? prior.stored : undefined;
  return {
    ...update,
    outcome: invalid || obstacle ? "refused" : outcome,
    before,
    differences: update.differences ?? (before ? differences(before, after, kind.schema) : []),
    fresh,
    recreatesIfRefused,
    obstacle,
    invalid,
    doubts: checked instanceof Failure ? [] : checked,
  };
}

async function predictUpdate(
  prior: Prior,
  request: WriteRequest,
  fresh: JsonObject,
  recreatesIfRefused: boolean,
): Promise<Update> {
  const { manifest, kind, method, force, earlier, find } = request;
  const before = prior.stored;
  // driftgate cannot convert between versions, so it compares the two as they are written.
  const isMoved = before.apiVersion !== manifest.apiVersion;
  const written = isMoved ? fresh : attempt(() => sendOver(prior, request, earlier));
  if (written === undefined) return { outcome: "unsent", after: before, refused: [] };
  if (written instanceof Failure)
    return { outcome: "refused", after: fresh, refused: [], obstacle: written.message };

  const after = asUpdated(before, written, kind);
  const found = differences(before, after, kind.schema);
  const refused = await refusedAmong(
    found,
    { before, after, live: request.live ?? request.glimpse, find },
    request,
  );
  const isRefused = strongest(refused)?.action === "replace";
  if ((isRefused && recreatesIfRefused) || (method === "replace" && force))
    return { outcome: "recreated", after: fresh, refused };
  return { outcome: isRefused ? "refused" : "updated", after, differences: found, refused };
}

/** A CRD's rule with `optionalOldSelf` can refuse a creation. */
async function whyNotCreated(fresh: JsonObject, { kind }: TypedManifest): Promise<Failure | undefined> {
  try {
    await refusedTransitions({ after: fresh }, kind.schema, []);
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}
