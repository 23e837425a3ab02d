import type { DiffedObject } from "../../apply/update/written.ts";
import { compareText } from "../../base/json.ts";
import { type Manifest, splitApiVersion } from "../../kube/manifest.ts";

type Pair =
  | { readonly old?: DiffedObject; readonly next: DiffedObject }
  | { readonly old: DiffedObject; readonly next?: undefined };

export function nameOf({ metadata: { name, generateName } }: Manifest): string {
  return name ?? (typeof generateName === "string" ? generateName : "");
}

/** Sorted by namespace, kind and name. Of two objects with one name, the last wins. Unnamed objects pair in order. */
export function pairObjects(old: readonly DiffedObject[], next: readonly DiffedObject[]): Pair[] {
  const before = byIdentity(old);
  const after = byIdentity(next);
  const pairs = new Map<string, Pair>();
  for (const [key, object] of before) pairs.set(key, { old: object });
  for (const [key, object] of after) pairs.set(key, { old: before.get(key), next: object });
  return [...pairs].sort(([a], [b]) => compareText(a, b)).map(([, pair]) => pair);
}

function byIdentity(objects: readonly DiffedObject[]): Map<string, DiffedObject> {
  const turns = new Map<string, number>();
  return new Map(
    objects.map((object) => {
      const identity = sortKey(object.manifest);
      const turn = object.manifest.metadata.name === undefined ? (turns.get(identity) ?? 0) + 1 : 0;
      turns.set(identity, turn);
      return [`${identity} ${turn}`, object];
    }),
  );
}

/** Identifies an object as `objectKey` does, with the parts in the order in which a plan lists objects. */
function sortKey(manifest: Manifest): string {
  const { apiVersion, kind, metadata } = manifest;
  const naming = metadata.name === undefined ? "generated" : "named";
  return `${metadata.namespace ?? ""} ${kind} ${splitApiVersion(apiVersion).group} ${nameOf(manifest)} ${naming}`;
}
