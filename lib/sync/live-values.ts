import { decodeStep, type FieldSet, isEmpty, NOTHING, subsetAt } from "../apply/merge/field-set.ts";
import { childAt, type FieldPath, valueAt } from "../base/field-path.ts";
import {
  at,
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  own,
  textAt,
  without,
} from "../base/json.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { UNSTABLE } from "../desired/objects/unstable.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isSecret, secretData } from "../secrets/secret.ts";
import { isOwnApply, storedEntriesOf } from "./string-data.ts";

/**
 * Copies the live value into the manifest at each path where both have a value. Leaving the field out of the manifest
 * instead would remove it from the cluster. For the same reason, a field that driftgate applied and Git has dropped is put back.
 */
export function withLiveValues(manifest: Manifest, live: JsonObject, paths: readonly FieldPath[]): Manifest {
  const touchesData = isSecret(manifest) && paths.some(([field]) => field === "data");
  const start = touchesData ? { ...without(manifest, ["stringData"]), data: secretData(manifest) } : manifest;
  const entries = paths.length > 0 ? storedEntriesOf(live) : [];
  const applied = entries.find(isOwnApply)?.fields ?? NOTHING;
  return paths
    .filter(({ length }) => length > 0)
    .reduce<Json>((kept, path) => keep(kept, live, path, applied), start) as Manifest;
}

/** `applied` is the part of `live` that driftgate owns. */
function keep(ours: Json, live: Json | undefined, [step, ...rest]: FieldPath, applied: FieldSet): Json {
  if (live === undefined) return ours;
  if (step === undefined) return live;
  if (isObject(ours) && typeof step === "string") {
    const child = own(ours, step);
    const below = subsetAt(applied, [step]);
    if (child === undefined && isEmpty(below)) return ours;
    const kept = keep(child === undefined ? {} : child, at(live, step), rest, below);
    return child === undefined && equal(kept, {}) ? ours : { ...ours, [step]: kept };
  }
  if (!isList(ours) || !isList(live)) return ours;
  const keepItem = (item: Json, twin: Json | undefined) => {
    const [, fields = NOTHING] =
      [...applied.children].find(([key]) => childAt(live, decodeStep(key)) === twin) ?? [];
    return keep(item, twin, rest, fields);
  };
  if (typeof step === "object") {
    // A key may have a default, such as a port's protocol, which only the live item spells out.
    const isMeant = (item: Json) =>
      "key" in step && Object.entries(step.key).every(([name, value]) => (at(item, name) ?? value) === value);
    return ours.map((item) => (isMeant(item) ? keepItem(item, childAt(live, step)) : item));
  }
  return ours.map((item, index) =>
    `${index}` === `${step}` ? keepItem(item, twinOf(item, index, live)) : item,
  );
}

/** The live counterpart of an item. Names are preferred, since an injected sidecar or variable shifts the indices. */
export function twinOf(item: Json, index: number, live: readonly Json[]): Json | undefined {
  const name = textAt(item, "name");
  return name === undefined ? live[index] : live.find((other) => textAt(other, "name") === name);
}

/**
 * The random fields that keep their live values when their object changes. A field with real parts is written again
 * if its id is not among the `applied` ids. Without any record of ids, only a text that shows its real parts is.
 */
export function keptRandomPaths(object: RenderedObject, applied: readonly string[] | undefined): FieldPath[] {
  const { manifest, unstable = [], unknown = [] } = object;
  return unstable.filter((path) => {
    if (isSecret(manifest) && path.at(-1) === "data") return false;
    const field = applied && unknown.find((each) => each.isRenewed && equal(each.path, path));
    return field ? applied.includes(field.id) : valueAt(manifest, path) === UNSTABLE;
  });
}

/**
 * A Secret may hold one random password twice: as a key that is `kept`, and inside a URL that is written again.
 * Puts the live password into the URL, so that the two still agree.
 */
export function withLiveSecrets(
  manifest: Manifest,
  { unstable = [] }: RenderedObject,
  live: JsonObject,
  kept: readonly FieldPath[],
): Manifest {
  if (!isSecret(manifest) || unstable.length === kept.length) return manifest;
  const decode = (base64: string | undefined) => Buffer.from(base64 ?? "", "base64").toString("latin1");
  const data = secretData(manifest);
  const swaps = kept
    .flatMap(([field, key]) => (field === "data" ? `${key}` : []))
    .map((key) => ({ fresh: decode(own(data, key)), present: decode(textAt(live, "data", key)) }))
    .filter(({ fresh, present }) => fresh !== "" && present !== "");
  const swapped = mapValues(data, (base64, key) => {
    if (!unstable.some((path) => equal(path, ["data", key]))) return base64;
    const text = swaps.reduce((rest, { fresh, present }) => rest.split(fresh).join(present), decode(base64));
    return Buffer.from(text, "latin1").toString("base64");
  });
  return { ...(without(manifest, ["stringData"]) as Manifest), data: swapped };
}
