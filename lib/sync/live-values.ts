import { childAt, type FieldPath, valueAt } from "../base/field-path.ts";
import { at, isList, isObject, type Json, type JsonObject, own, textAt, without } from "../base/json.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { UNSTABLE } from "../desired/objects/unstable.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isSecret, secretData } from "../secrets/secret.ts";

/**
 * Copies the live value into the manifest at each path where both have a value. Leaving the field out of the manifest
 * instead would remove it from the cluster.
 */
export function withLiveValues(manifest: Manifest, live: JsonObject, paths: readonly FieldPath[]): Manifest {
  const touchesData = isSecret(manifest) && paths.some(([field]) => field === "data");
  const start = touchesData ? { ...without(manifest, ["stringData"]), data: secretData(manifest) } : manifest;
  return paths
    .filter(({ length }) => length > 0)
    .reduce<Json>((kept, path) => keep(kept, live, path), start) as Manifest;
}

function keep(ours: Json, live: Json | undefined, [step, ...rest]: FieldPath): Json {
  if (live === undefined) return ours;
  if (step === undefined) return live;
  if (isObject(ours) && typeof step === "string") {
    const child = own(ours, step);
    return child === undefined ? ours : { ...ours, [step]: keep(child, at(live, step), rest) };
  }
  if (!isList(ours) || !isList(live)) return ours;
  if (typeof step === "object") {
    // A key may have a default, such as a port's protocol, which only the live item spells out.
    const isMeant = (item: Json) =>
      "key" in step && Object.entries(step.key).every(([name, value]) => (at(item, name) ?? value) === value);
    return ours.map((item) => (isMeant(item) ? keep(item, childAt(live, step), rest) : item));
  }
  return ours.map((item, index) =>
    `${index}` === `${step}` ? keep(item, twinOf(item, index, live), rest) : item,
  );
}

/** The live counterpart of an item. Names are preferred, since an injected sidecar or variable shifts the indices. */
function twinOf(item: Json, index: number, live: readonly Json[]): Json | undefined {
  const name = textAt(item, "name");
  return name === undefined ? live[index] : live.find((other) => textAt(other, "name") === name);
}

/** The paths whose whole value differs on every render. A text that is partly stable may also hold a real change. */
export function randomPaths({ manifest, unstable = [] }: RenderedObject): FieldPath[] {
  return unstable.filter(
    (path) => valueAt(manifest, path) === UNSTABLE && (path.at(-1) !== "data" || !isSecret(manifest)),
  );
}
