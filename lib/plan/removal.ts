import type { Application } from "../argo/application/application.ts";
import { isSkipped, prunesAutomatically, SKIP_RECONCILE } from "../argo/application/automation.ts";
import { cascades } from "../argo/application/finalizers.ts";
import { isCrd, isKeptByHelm, syncOption } from "../argo/application/sync-options.ts";
import { at, equal, type JsonObject, listAt, only, textAt } from "../base/json.ts";
import { definitionOf } from "../desired/fleet/fleet.ts";
import type { DefinitionState, Fleet } from "../desired/fleet/state.ts";
import type { Removal } from "./model/resource.ts";
import { isStandIn } from "./model/top.ts";

const left = (reason: string): Removal => ({ fate: "left", reason });
const leftUntilPruned = (reason: string): Removal => ({ ...left(reason), awaitsPrune: true });

const CRD_STAYS = left("a CRD is never deleted, so the objects of its kind stay too");

function pruned(object: JsonObject, reason: string): Removal {
  const waits = listAt(object, "metadata", "finalizers").length > 0 ? "; its finalizers may hold it up" : "";
  return { fate: "pruned", reason: reason + waits };
}

function prunedByTop({ metadata: { name } }: Application, object: JsonObject): Removal {
  return { ...pruned(object, `whatever applies ${name} is taken to prune`), ifPrunedBy: name };
}

/** Passes on what the deletion that leads to this one assumes. */
export function assuming({ ifPrunedBy }: Pick<Removal, "ifPrunedBy"> = {}): Pick<Removal, "ifPrunedBy"> {
  return ifPrunedBy ? { ifPrunedBy } : {};
}

/** For an object that leaves an application which stays. `isEmptied`: all its objects leave. */
export function removalFrom(application: Application, object: JsonObject, isEmptied = false): Removal {
  const option = syncOption("Prune", object, application);
  const { automated } = application.spec.syncPolicy ?? {};
  if (isCrd(object)) return CRD_STAYS;
  if (isSkipped(application)) return left(`its Application has ${SKIP_RECONCILE}`);
  if (option === "false") return left("it has Prune=false");
  if (isManagedNamespace(application, object))
    return left("managedNamespaceMetadata keeps the destination's Namespace");
  if (!prunesAutomatically(application))
    return leftUntilPruned("automated pruning is off, so it stays until somebody syncs with prune");
  if (isEmptied && !automated?.allowEmpty)
    return leftUntilPruned("automated sync does not empty an application without allowEmpty");
  if (isStandIn(application.metadata)) return prunedByTop(application, object);
  return pruned(
    object,
    option === "confirm"
      ? "automated pruning is on, and waits for somebody to confirm"
      : "automated pruning is on",
  );
}

/**
 * For data that leaves Git in the same commit that turns pruning off. The application may see the commit before anything
 * has updated its Application, unless it is only the new Application that reads other sources.
 */
export function removalUnderEarlierPolicy(
  earlier: Application,
  application: Application,
  object: JsonObject,
  isEmptied = false,
): Removal | undefined {
  const placeOf = ({ spec }: Application) => only(spec, ["source", "sources", "destination"]);
  const isPruned = (under: Application) => removalFrom(under, object, isEmptied).fate === "pruned";
  if (isPruned(application) || !isPruned(earlier) || !equal(placeOf(earlier), placeOf(application)))
    return undefined;
  return {
    fate: "pruned",
    reason:
      "its Application may still have the old sync policy when it sees this commit; change the policy in an earlier commit",
  };
}

function isManagedNamespace({ spec }: Application, object: JsonObject): boolean {
  return (
    object.kind === "Namespace" &&
    textAt(object, "metadata", "name") === spec.destination?.namespace &&
    !!at(spec, "syncPolicy", "managedNamespaceMetadata")
  );
}

/**
 * For an object whose application leaves Git. `own` is what becomes of the Application, if Git tells.
 * `needsConfirmation` is `asksConfirmation` of all the application's objects.
 */
export function removalWith(
  application: Application,
  object: JsonObject,
  own: Removal | undefined,
  needsConfirmation = false,
): Removal {
  if (own?.fate === "left") {
    const goesLater = own.awaitsPrune && removalWith(application, object, undefined).fate === "pruned";
    return (goesLater ? leftUntilPruned : left)(`its Application is not deleted: ${own.reason}`);
  }
  if (isSkipped(application)) return left(`its Application has ${SKIP_RECONCILE}`);
  if (!cascades(application))
    return left("its Application has no resources finalizer, as with preserveResourcesOnDeletion");
  const kept = whyKept(application, object);
  if (kept) return kept;
  if (isStandIn(application.metadata)) return prunedByTop(application, object);
  const once = needsConfirmation ? ", once somebody confirms what has Delete=confirm" : "";
  return { ...pruned(object, `deleting its Application deletes it${once}`), ...assuming(own) };
}

function whyKept(application: Application, object: JsonObject): Removal | undefined {
  if (isCrd(object)) return CRD_STAYS;
  if (syncOption("Delete", object, application) === "false") return left("it has Delete=false");
  return isKeptByHelm(object) ? left("it has helm.sh/resource-policy: keep") : undefined;
}

/** One object with `Delete=confirm` holds up the deletion of all its application's objects. */
export function asksConfirmation(application: Application, objects: readonly JsonObject[]): boolean {
  return objects.some(
    (object) => syncOption("Delete", object, application) === "confirm" && !whyKept(application, object),
  );
}

export const LEFT_ON_OLD_CLUSTER = left(
  "the application moves to another cluster, and Argo CD cleans up nothing on the old one",
);

/** `alone` is its fate if no other application took it. An object that is made anew comes back without its data. */
export function removalByMove(to: string, alone: Removal, holdsData: boolean, isTopGone = false): Removal {
  // A top goes when its folder is renamed, or when an Application starts to render it. Neither prunes anything.
  if (alone.fate !== "pruned" || isTopGone)
    return { fate: "moved", reason: `it is now in application ${to}` };
  const race = { racesMove: true, ...assuming(alone) } as const;
  if (!holdsData)
    return {
      ...race,
      fate: "moved",
      reason: `it is now in application ${to}; sync that one first, or this one deletes it in between`,
    };
  return {
    ...race,
    fate: "pruned",
    reason: `it is moved to application ${to}, but this one may delete it first; give it Prune=false and Delete=false in an earlier change`,
  };
}

/** What becomes of an Application or a set that the head no longer has. Undefined: Git does not say who deletes it. */
export function removalOfDefinition(state: DefinitionState, base: Fleet, head: Fleet): Removal | undefined {
  const { origin } = state;
  if (origin.kind === "direct") return undefined;
  if (origin.kind === "set") {
    const set = base.sets.get(origin.set);
    return set && !head.sets.has(origin.set) ? removalOfDefinition(set, base, head) : undefined;
  }
  const definition = definitionOf(state);
  const [before, after] = [base, head].map(({ applications }) => applications.get(origin.application));
  if (after) return removalFrom(after.application, definition);
  return before && removalWith(before.application, definition, removalOfDefinition(before, base, head));
}
