import { unknownPaths, withUnknowns, withUnknownsAfter } from "../../apply/difference/unknown-fields.ts";
import { asWritten, type DiffedObject } from "../../apply/update/written.ts";
import { checkValidity } from "../../apply/validation/validity.ts";
import { hookPhases } from "../../argo/application/hooks.ts";
import { type Applier, ownWriteOptionsOf, writeOptionsOf } from "../../argo/application/sync-options.ts";
import { locate } from "../../base/failure.ts";
import { formatPointerPath } from "../../base/field-path.ts";
import { compareText, equal, type JsonObject } from "../../base/json.ts";
import { isEncryptedFile } from "../../desired/objects/encrypted-files.ts";
import type { Catalog } from "../../kube/catalog.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeManifest, type Manifest, splitApiVersion } from "../../kube/manifest.ts";
import type { Resource } from "../model/resource.ts";
import { dataAtRiskIn } from "./consequences.ts";
import { creation, type Effect, transition } from "./effect.ts";
import { changedKeys } from "./encrypted-file.ts";
import { redactResources } from "./redact.ts";

export type DiffOptions = {
  readonly kindOf: Catalog;
  /** The schemas that the old objects were applied under, if those differ. */
  readonly oldKindOf?: Catalog;
  /** The application's sync options. */
  readonly syncOptions?: readonly string[];
  /** Who writes the objects. Without one, an object that does not choose otherwise gets a server-side apply. */
  readonly applier?: Applier;
  /** Whether an object whose manifest is unchanged is written too, as a sync writes it. */
  readonly writesUnchanged?: boolean;
  /**
   * Asked for each new or changed object, and for the StorageClass of a claim that grows.
   * Null if the cluster has no such object, and undefined if it was not read.
   */
  readonly liveOf?: (manifest: Manifest) => JsonObject | null | undefined;
};

type Find = (wanted: Manifest) => JsonObject | undefined;

type Pair =
  | { readonly old?: DiffedObject; readonly next: DiffedObject }
  | { readonly old: DiffedObject; readonly next?: undefined };

/** What applying `next` over `old` does to each object. Throws if a new or changed manifest is invalid. */
export async function diffObjects(
  old: readonly DiffedObject[],
  next: readonly DiffedObject[],
  options: DiffOptions,
): Promise<Resource[]> {
  const find: Find = (wanted) =>
    next.findLast(
      ({ manifest }) => manifest.kind === wanted.kind && objectKey(manifest) === objectKey(wanted),
    )?.manifest ??
    options.liveOf?.(wanted) ??
    undefined;

  const resources: Resource[] = [];
  for (const pair of pairObjects(old, next)) {
    const present = pair.next ?? pair.old;
    if (present.unapplied && isEncryptedFile(present.manifest)) {
      // The file is no object, so it is neither created nor deleted with its application.
      const changes = old.length > 0 && next.length > 0 ? changedKeys(pair.old, pair.next) : [];
      if (changes.length > 0) resources.push(toResource(present, { action: "update", changes }));
      continue;
    }
    if (!pair.next) {
      const dataAtRisk = dataAtRiskIn(pair.old.manifest);
      resources.push(
        toResource(pair.old, { action: "delete", changes: [], ...(dataAtRisk && { dataAtRisk }) }),
      );
      continue;
    }
    try {
      resources.push(toResource(pair.next, await effectOf(pair.old, pair.next, options, find)));
    } catch (error) {
      const { file, manifest } = pair.next;
      throw locate(`${file ? `${file}: ` : ""}${describeManifest(manifest)}`, error);
    }
  }
  return redactResources(resources, old, next);
}

async function effectOf(
  oldObject: DiffedObject | undefined,
  object: DiffedObject,
  { kindOf, oldKindOf = kindOf, syncOptions, applier, liveOf }: DiffOptions,
  find: Find,
): Promise<Effect> {
  const next = {
    manifest: asWritten({
      ...object,
      manifest: oldObject ? withUnknownsAfter(oldObject, object) : withUnknowns(object),
    }),
    kind: kindOf(object.manifest),
  };
  const old = oldObject && {
    manifest: asWritten({ ...oldObject, manifest: withUnknowns(oldObject) }),
    kind: oldKindOf(oldObject.manifest),
  };
  if (old && old.kind.schemaId === next.kind.schemaId && equal(old.manifest, next.manifest))
    return { action: "same", changes: [] };

  const { manifest } = object;
  const open = unknownPaths(object);
  const doubts = checkValidity(next.manifest, next.kind, open);
  const context = {
    sync:
      applier === "driftgate"
        ? ownWriteOptionsOf(manifest, syncOptions)
        : writeOptionsOf(manifest, syncOptions, liveOf?.(manifest) ?? oldObject?.manifest),
    isMadeAnew: manifest.metadata.name === undefined || hookPhases(manifest) !== undefined,
    hasUnknownFields: open.length > 0,
    live: object.unapplied ? undefined : liveOf?.(manifest),
    find,
  };
  const effect = await (old ? transition(old, next, context) : creation(next, context));
  return { ...effect, warnings: [...doubts, ...(effect.warnings ?? [])] };
}

function toResource({ manifest, file, unstable }: DiffedObject, { warnings, ...effect }: Effect): Resource {
  const hook = hookPhases(manifest);

  return {
    apiVersion: manifest.apiVersion,
    kind: manifest.kind,
    namespace: manifest.metadata.namespace ?? "",
    name: nameOf(manifest),
    ...effect,
    ...(file && { file }),
    ...(hook && { hook }),
    ...(unstable?.length ? { unstable: unstable.map(formatPointerPath) } : {}),
    ...(warnings?.length ? { warnings } : {}),
  };
}

function nameOf({ metadata: { name, generateName } }: Manifest): string {
  return name ?? (typeof generateName === "string" ? generateName : "");
}

/** Sorted by namespace, kind and name. Of two objects with one name, the last wins. Unnamed objects pair in order. */
function pairObjects(old: readonly DiffedObject[], next: readonly DiffedObject[]): Pair[] {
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
