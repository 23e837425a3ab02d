import { isHook } from "../../argo/application/hooks.ts";
import { remember } from "../../base/concurrency.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { applicationId } from "../../kube/identity.ts";
import { objectKey } from "../../kube/reference.ts";
import { definitionOf, type Fleet } from "../../service/state/fleet.ts";
import type { DefinitionRecord } from "../../service/state/records.ts";
import type { ApplicationChange, Version } from "../application.ts";
import type { Removal } from "../model/resource.ts";
import { removalFrom, removalWith } from "../removal.ts";

type Moves = {
  readonly arriving: Map<string, { from: string; object: RenderedObject }>;
  readonly leaving: Map<string, string>;
};

/** By application id, the objects that leave one of these applications for another on the same cluster. */
export function findMoves(
  changes: readonly Pick<ApplicationChange, "old" | "next">[],
): ReadonlyMap<string, Moves> {
  const moves = new Map<string, Moves>();
  const movesOf = ({ application }: Version) =>
    remember(moves, applicationId(application.metadata), () => ({ arriving: new Map(), leaving: new Map() }));
  const departures = new Map(changes.flatMap(({ old, next }) => onlyIn(old, next)));
  if (departures.size === 0) return moves;

  for (const [place, arrival] of changes.flatMap(({ old, next }) => onlyIn(next, old))) {
    const departure = departures.get(place);
    if (!departure) continue;
    const id = objectKey(arrival.object.manifest);
    movesOf(departure.version).leaving.set(id, arrival.version.application.metadata.name);
    movesOf(arrival.version).arriving.set(id, {
      from: departure.version.application.metadata.name,
      object: departure.object,
    });
  }
  return moves;
}

function onlyIn(version: Version | undefined, other: Version | undefined) {
  if (!version) return [];
  const theirs = new Set(
    other?.server === version.server ? other.objects.map(({ manifest }) => objectKey(manifest)) : [],
  );
  return version.objects
    .filter(({ manifest }) => manifest.metadata.name && !isHook(manifest) && !theirs.has(objectKey(manifest)))
    .map((object) => [`${version.server} ${objectKey(object.manifest)}`, { version, object }] as const);
}

/** What becomes of an Application or a set that the head no longer has. Undefined: Git does not say who deletes it. */
export function removalOfDefinition(record: DefinitionRecord, base: Fleet, head: Fleet): Removal | undefined {
  const { origin } = record;
  if (origin.kind === "direct") return undefined;
  if (origin.kind === "set") {
    const set = base.sets.get(origin.set);
    return set && !head.sets.has(origin.set) ? removalOfDefinition(set, base, head) : undefined;
  }
  const definition = definitionOf(record);
  const [before, after] = [base, head].map(({ applications }) => applications.get(origin.application));
  if (after) return removalFrom(after.application, definition);
  return before && removalWith(before.application, definition, removalOfDefinition(before, base, head));
}
