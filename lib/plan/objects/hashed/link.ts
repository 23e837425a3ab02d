// An edit of a ConfigMap or Secret with a hashed name is a create and a delete. This links the two, and compares them.

import { replaceAt, type UnknownField } from "../../../apply/difference/unknown-fields.ts";
import { valueAt } from "../../../base/field-path.ts";
import { equal, groupBy, objectAt } from "../../../base/json.ts";
import type { RenderedObject } from "../../../desired/objects/combine.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { isSecret, maskedAnnotations } from "../../../secrets/secret.ts";
import type { Change, Resource } from "../../model/resource.ts";
import { type DiffOptions, diffObjects } from "../diff-objects.ts";
import { withFollowsMarked } from "./follows.ts";
import { findPairs, isFromKustomize, type Pair, type Sides } from "./pairs.ts";

const INCOMPARABLE =
  "its earlier values were stored in a form that cannot be compared, so every key is listed";

/** Sets `supersedes` and `supersededBy`, and `follows` on the changes of the objects that refer to such a pair. */
export async function withHashedLinked(
  resources: readonly Resource[],
  objects: Sides,
  options: DiffOptions,
): Promise<readonly Resource[]> {
  const linked = new Map<Resource, Resource>();
  const pairs: Pair[] = [];
  for (const pair of findPairs(resources, objects)) {
    const { old, next } = pair;
    const changes = await changesBetween(old.object, next.object, options);
    // Equal content has an equal hash, so this is a renaming. Kustomize's hash leaves the metadata out.
    if (changes.every(({ steps }) => isFromKustomize(pair) && steps[0] === "metadata")) continue;
    const isIncomparable = !!next.object.baseMasks && !old.object.baseMasks;
    linked.set(old.resource, { ...old.resource, supersededBy: next.resource.name });
    linked.set(next.resource, {
      ...next.resource,
      supersedes: { name: old.resource.name, baseName: next.base, changes },
      ...(isIncomparable && { warnings: [...(next.resource.warnings ?? []), INCOMPARABLE] }),
    });
    pairs.push(pair);
  }
  if (pairs.length === 0) return resources;
  const nearby = groupBy(pairs, ({ next }) => next.resource.namespace);
  return resources.map(
    (resource) =>
      linked.get(resource) ??
      withFollowsMarked(resource, resource.namespace ? (nearby.get(resource.namespace) ?? []) : pairs),
  );
}

/** The new object is created whole, so nothing in it is immutable, and no key of the old one lingers. */
async function changesBetween(
  old: RenderedObject,
  next: RenderedObject,
  { kindOf, applier }: DiffOptions,
): Promise<Change[]> {
  const renamed: Manifest = {
    ...old.manifest,
    metadata: { ...old.manifest.metadata, name: next.manifest.metadata.name ?? "" },
  };
  const masks = isSecret(renamed)
    ? [...Object.keys(objectAt(renamed, "data")).map((key) => ["data", key]), ...maskedAnnotations(renamed)]
    : [];
  const manifest = masks.reduce((rest, path) => {
    const [was, now] = [old, next].map(({ baseMasks }) => valueAt(baseMasks, path));
    const mask = valueAt(next.manifest, path);
    return was !== undefined && was === now && mask !== undefined ? replaceAt(rest, path, mask) : rest;
  }, renamed);

  // The id of an unknown covers the object's name too. A placeholder, or a Secret's digest, tells as much as the id.
  const isUnchanged = ({ cause, path }: UnknownField) =>
    (cause === "vault" || (cause === "encrypted" && isSecret(manifest) && path[0] === "data")) &&
    equal(valueAt(manifest, path), valueAt(next.manifest, path));
  const compared = ({ stringKeys, nullKeys, unknown, ...object }: RenderedObject) => ({
    ...object,
    unknown: unknown?.filter((field) => !isUnchanged(field)),
  });
  const [resource] = await diffObjects([compared({ ...old, manifest })], [compared(next)], {
    kindOf,
    applier,
  });
  return resource?.changes.map(({ forces, ...change }) => change) ?? [];
}
