import { unknownPaths } from "../../apply/difference/unknown-fields.ts";
import { excerpt } from "../../apply/fields/leaf.ts";
import { decodeStep } from "../../apply/merge/field-set.ts";
import { readEntries } from "../../apply/merge/managers.ts";
import { namesOf, ownersAt } from "../../apply/merge/owners.ts";
import type { DigestKey } from "../../base/digest.ts";
import { type FieldPath, formatPath, type PointerPath, valueInManifest } from "../../base/field-path.ts";
import { equal, isObject, type Json, type JsonObject, listAt, stringifyJson } from "../../base/json.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import type { Claim } from "../../guard/claims/claim.ts";
import { declareFields } from "../../guard/claims/declare.ts";
import { asPointerPath, targetsOf } from "../../guard/claims/inputs.ts";
import { findDrift } from "../../guard/drift.ts";
import { currentDifferences, isDrift, type Observation } from "../../guard/observation.ts";
import type { Kind } from "../../kube/catalog.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { createMask, type Mask } from "../../secrets/mask.ts";
import { isSecret, maskData, undeclaredMasks, withoutLastApplied } from "../../secrets/secret.ts";
import type { LiveDifferences } from "../sync/overwritten.ts";
import { isCredentialAt, learnTypedCredentials } from "./typed-credentials.ts";

/** A declared field whose live value differs from the base revision's. */
export type DriftedField = {
  readonly path: FieldPath;
  /** The live value as text. Never set if it may be secret. */
  readonly live?: string;
  readonly value?: number | boolean;
  readonly by?: string;
  /** The writer is trusted or ignored, so the difference is not drift. */
  readonly excused?: true;
};

/** A live object's managers and drifted fields, from a read of the cluster or from admission reviews. */
export type LiveOwnership = {
  /** The object's `managedFields`. */
  readonly managers: readonly JsonObject[];
  readonly differing: readonly DriftedField[];
  /** The fields under `ignoreDifferences` that differ. They are no drift, but a sync may write them. */
  readonly ignored?: readonly DriftedField[];
  readonly absent?: true;
};

type LiveContext = {
  readonly digestKey: DigestKey;
  /** From `ignoreDifferences`. */
  readonly ignored: readonly PointerPath[];
  readonly ignoredManagers?: readonly string[];
  /** The plan's mask. It learns the credentials among the drifted values. */
  readonly mask?: Mask;
};

const ABSENT: LiveOwnership = { managers: [], differing: [], absent: true };
export const NO_VALUE = "absent";
const UP_TO_LAST_WORD = /^.*(?: |\\n|",)/;

/** `live` must have been read in the API version of `old`. */
export function ownershipFromLive(
  live: JsonObject | undefined,
  old: RenderedObject | undefined,
  kind: Kind,
  { digestKey, ignored, ignoredManagers = [], mask = createMask(digestKey) }: LiveContext,
): LiveOwnership {
  if (old?.unapplied) return { managers: [], differing: [] };
  if (!live) return ABSENT;
  const managers = listAt(live, "metadata", "managedFields").filter(isObject);
  if (!old) return { managers, differing: [] };

  const { manifest, selected = [], inputs = [] } = old;
  const unknown = [
    ...unknownPaths(old),
    ...targetsOf(manifest, inputs).map(asPointerPath),
    ...undeclaredMasks(manifest),
  ];
  const after = comparable(live, manifest, digestKey);
  const { entries } = readEntries(live);
  let masked: JsonObject | undefined;
  function isSecretAt(path: FieldPath): boolean {
    if (isSecret(manifest) || learnTypedCredentials(after, path, manifest, mask)) return true;
    masked ??= mask.json(after);
    return !equal(valueInManifest(masked, path), valueInManifest(after, path));
  }
  function differingOutside(paths: readonly PointerPath[]): DriftedField[] {
    const declared = declareFields(manifest, kind.schema, [...paths, ...unknown]);
    return findDrift(declared, { before: undefined, after, schema: kind.origin }).map(({ path, removed }) => {
      if (removed) return { path, live: NO_VALUE };
      const owners = ownersAt(entries, path);
      const value = valueInManifest(after, path);
      return {
        path,
        ...(!isSecretAt(path) && shown(path, value)),
        ...(owners.length > 0 && { by: namesOf(owners) }),
        ...(owners.some(({ manager }) => ignoredManagers.includes(manager)) && { excused: true }),
      };
    });
  }
  const differing = differingOutside([...ignored, ...selected]);
  const drifted = new Set(differing.filter(({ excused }) => !excused).map(({ path }) => formatPath(path)));
  const all = ignored.length + selected.length > 0 ? differingOutside([]) : differing;
  const overlooked = all.filter(({ path }) => !drifted.has(formatPath(path)));
  return { managers, differing, ...(overlooked.length > 0 && { ignored: overlooked }) };
}

export function toLiveDifferences(seen: LiveOwnership | undefined): LiveDifferences {
  const { absent, differing = [], ignored = [] } = seen ?? {};
  return {
    isDrifted: !!absent || differing.some(({ excused }) => !excused),
    ignored: ignored.map(({ path, live, value }) => ({ steps: path, isAbsent: live === NO_VALUE, value })),
  };
}

function comparable(live: JsonObject, manifest: Manifest, key: DigestKey): JsonObject {
  const { metadata, data } = live;
  return {
    ...live,
    ...(isObject(metadata) && { metadata: withoutLastApplied(metadata) }),
    ...(isSecret(manifest) && isObject(data) && { data: maskData(data, manifest.metadata, key) }),
  };
}

/** A drifted field's value, as JSON. It is whole, so that a view can show where it differs, unless it holds a credential. */
export function driftText(path: FieldPath, value: Json): string {
  const whole = stringifyJson(value);
  const short = excerpt(whole);
  if (short === whole || !isCredentialAt(path, value)) return whole;
  // The mask may learn more secrets later, and would not recognise one that is cut in two.
  return `${UP_TO_LAST_WORD.exec(short)?.[0] ?? ""}...`;
}

function shown(path: FieldPath, value: Json | undefined): Pick<DriftedField, "live" | "value"> {
  if (value === undefined) return {};
  const live = driftText(path, value);
  return typeof value === "number" || typeof value === "boolean" ? { live, value } : { live };
}

/** Drops the live values, for an object that a secret flows into: a drifted list may also hold the secret. */
export function withoutValues(seen: LiveOwnership): LiveOwnership {
  const bare = ({ live, value, ...rest }: DriftedField) => ({ ...rest, ...(live === NO_VALUE && { live }) });
  return {
    ...seen,
    differing: seen.differing.map(bare),
    ...(seen.ignored && { ignored: seen.ignored.map(bare) }),
  };
}

export function ownershipFromReviews(observation: Observation, claim: Claim): LiveOwnership {
  if (observation.deleted) return ABSENT;
  const differing = currentDifferences(observation, claim).map((difference): DriftedField => {
    const { removed, value, by } = difference;
    const path = difference.path.map(decodeStep);
    return {
      path,
      ...(removed ? { live: NO_VALUE } : !isCredentialAt(path, value) && shown(path, value)),
      ...(by && { by }),
      ...(!isDrift(difference) && { excused: true }),
    };
  });
  return { managers: observation.managers, differing };
}
