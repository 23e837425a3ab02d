// Decides which deleted and created objects are two versions of one ConfigMap or Secret with a hashed name.

import { groupBy, objectAt, without } from "../../../base/json.ts";
import type { RenderedObject } from "../../../desired/objects/combine.ts";
import { CHECKSUM, type HashedName, hashedNameOf, KUSTOMIZE_HASH } from "../../../kube/hashed-names.ts";
import { objectKey } from "../../../kube/identity.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { textsAt } from "../../../secrets/texts.ts";
import { failsSync, type Resource } from "../../model/resource.ts";
import { namesIn } from "./names.ts";

export type Sides = { readonly old: readonly RenderedObject[]; readonly next: readonly RenderedObject[] };
type Version = HashedName & { readonly object: RenderedObject; readonly resource: Resource };
export type Pair = { readonly old: Version; readonly next: Version };

/** A wrong pair would pass a deletion off as an edit, so every doubt leaves the two objects apart. */
export function findPairs(resources: readonly Resource[], objects: Sides): Pair[] {
  const deleted = resources.filter(({ action }) => action === "delete");
  const created = resources.filter(({ action }) => action === "create");
  if (deleted.length === 0 || created.length === 0) return [];
  const [olds, nexts] = [byFamily(objects.old), byFamily(objects.next)];
  const leaving = byObject(deleted.filter(({ removal, cause }) => removal?.fate !== "moved" && !cause));
  const arriving = byObject(created.filter((resource) => !resource.movedFrom && !failsSync(resource)));
  const candidates = [...nexts].flatMap(([family, members]) => {
    const old = onlyVersion(olds.get(family) ?? [], leaving);
    const next = onlyVersion(members, arriving);
    return old && next && areHashes(old.hash, next.hash) ? { old, next, isAlone: members.length === 1 } : [];
  });
  if (candidates.length === 0) return [];

  const names = new Set(candidates.flatMap(({ old, next }) => [old.resource.name, next.resource.name]));
  const [usersBefore, usersAfter] = [compileUsers(objects.old, names), compileUsers(objects.next, names)];
  return candidates.filter(({ old, next, isAlone }) => {
    if (usersAfter(old.resource).length > 0) return false;
    const isFollowed = usersBefore(old.resource).some((kind) => usersAfter(next.resource).includes(kind));
    // Where nothing refers to it, a hexadecimal suffix may as well be a commit or a customer's id.
    return isFollowed || (isAlone && isFromKustomize({ old, next }) && shareKey({ old, next }));
  });
}

export function isFromKustomize({ old, next }: Pair): boolean {
  return KUSTOMIZE_HASH.test(old.hash) && KUSTOMIZE_HASH.test(next.hash);
}

type Member = HashedName & { readonly object: RenderedObject };

/** The objects with one kind, namespace and base name are a family. */
function byFamily(objects: readonly RenderedObject[]): Map<string, Member[]> {
  const members = objects.flatMap((object) => {
    const name = hashedNameOf(object.manifest);
    return name ? { ...name, object } : [];
  });
  return groupBy(members, ({ base, object: { manifest } }) =>
    [manifest.kind, manifest.metadata.namespace, base].join(" "),
  );
}

function byObject(resources: readonly Resource[]): Map<string, Resource> {
  return new Map(resources.map((resource) => [objectKey(resource), resource]));
}

function onlyVersion(members: readonly Member[], listed: ReadonlyMap<string, Resource>): Version | undefined {
  // Of two manifests with one name, the last counts.
  const distinct = new Map(members.map((member) => [objectKey(member.object.manifest), member]));
  const [version, ...others] = [...distinct].flatMap(([key, member]) => {
    const resource = listed.get(key);
    return resource ? { ...member, resource } : [];
  });
  return others.length === 0 ? version : undefined;
}

/** Two dates or serial numbers have no letter, and two words such as `decade` and `facade` have no digit. */
function areHashes(old: string, next: string): boolean {
  if (old === next || old.length !== next.length || !/[a-z]/.test(old + next)) return false;
  const both = (shape: RegExp) => shape.test(old) && shape.test(next);
  return both(KUSTOMIZE_HASH) || (both(CHECKSUM) && /\d/.test(old + next));
}

function shareKey({ old, next }: Pair): boolean {
  const keysOf = ({ object: { manifest } }: Version) =>
    ["data", "binaryData"].flatMap((field) => Object.keys(objectAt(manifest, field)));
  const keys = new Set(keysOf(old));
  return keysOf(next).some((key) => keys.has(key));
}

/** Builds a search for the kinds of the objects that mention one of `names`, in its namespace. */
function compileUsers(objects: readonly RenderedObject[], names: ReadonlySet<string>) {
  const mentions = objects.flatMap(({ manifest }) =>
    textsOf(manifest)
      .flatMap((text) => namesIn(text, names))
      .map((name) => ({ name, manifest })),
  );
  const byName = groupBy(mentions, ({ name }) => name);
  return ({ namespace, name }: Resource) =>
    (byName.get(name) ?? [])
      .filter(({ manifest: { metadata } }) => (metadata.namespace || namespace) === namespace)
      // An object may repeat its own name in a label.
      .filter(({ manifest }) => manifest.metadata.name !== name || !hashedNameOf(manifest))
      .map(({ manifest }) => manifest.kind);
}

function textsOf(manifest: Manifest): string[] {
  return textsAt({ ...manifest, metadata: without(manifest.metadata, ["name"]) }, [[]]);
}
