import { sourcesOf } from "../../argo/application/application.ts";
import { targetOf } from "../../argo/application/revision.ts";
import { concernsSet } from "../../argo/appset/triggers.ts";
import { credentialOf } from "../../argo/installation/installation.ts";
import { remember } from "../../base/concurrency.ts";
import { unlessFailing } from "../../base/failure.ts";
import { sameRepository } from "../../repository/repository-url.ts";
import { specKeyOf, type World } from "../clusters/context.ts";
import { type Fleet, idOf, setIdOf } from "../state/fleet.ts";
import type { ApplicationRecord, SetRecord, Trigger } from "../state/records.ts";

const repositoryUrls = ({ application }: ApplicationRecord) =>
  sourcesOf(application.spec).map(({ repoURL }) => repoURL ?? "");

/** The applications that a run starts with. A push's ref and file list are not trusted, so not used. */
export function initialScope(trigger: Trigger, world: World): ApplicationRecord[] {
  const records = [...world.fleet.applications.values()];
  switch (trigger.kind) {
    case "push": {
      const matches = new Map<string, boolean>();
      const wasPushed = (url: string) =>
        remember(matches, url, () => trigger.repositories.some((pushed) => sameRepository(pushed, url)));
      return records.filter((record) => repositoryUrls(record).some(wasPushed));
    }
    case "pull-request":
    case "inputs":
      return [];
    case "sync":
      return records.filter((record) => idOf(record) === trigger.application);
    case "schedule":
      return trigger.applications.flatMap((id) => world.fleet.applications.get(id) ?? []);
    case "register": {
      const named = new Set(trigger.applications.map((application) => idOf({ application })));
      // A credential or a host may be for a dependency or a base, which no spec names.
      const mayWorkNow = ({ problem }: ApplicationRecord) => problem?.kind === "unavailable";
      const concernsOthers = trigger.registrations.length > 0;
      return records.filter(
        (record) =>
          named.has(idOf(record)) ||
          (concernsOthers && (mayWorkNow(record) || dependsOnRegistrations(record, world))),
      );
    }
  }
}

/** Whether a change among the registered clusters and repositories may have changed an application's manifests. */
export function dependsOnRegistrations(record: ApplicationRecord, world: World): boolean {
  const { specKey, uses, kinds } = record.checked ?? {};
  if (kinds && kinds.hasCredentials !== !!credentialOf(kinds.server, world.fleet.registrations)) return true;
  return specKey !== specKeyOf(record, world) || !!uses?.capabilities || !!uses?.aliases;
}

/** The sets that a run expands again. */
export function setsInScope(trigger: Trigger, { sets }: Fleet): SetRecord[] {
  switch (trigger.kind) {
    case "push":
    case "pull-request":
      return [...sets.values()].filter(({ set }) =>
        concernsSet(set.spec, trigger.kind, trigger.repositories),
      );
    case "inputs":
    case "sync":
      return [];
    case "schedule":
      return (trigger.sets ?? []).flatMap((id) => sets.get(id) ?? []);
    case "register":
      // Any Secret or ConfigMap may be a generator's input.
      if (trigger.registrations.length > 0) return [...sets.values()];
      return [
        ...(trigger.sets ?? []).map((set) => setIdOf({ set })),
        ...(trigger.removals?.sets ?? []),
      ].flatMap((id) => sets.get(id) ?? []);
  }
}

/** By pointer: the applications that read their commits through it, or that will. */
export function followersByPointer(fleet: Fleet): ReadonlyMap<string, readonly ApplicationRecord[]> {
  const followers = new Map<string, ApplicationRecord[]>();
  for (const record of fleet.applications.values()) {
    const pointers = new Set(record.checked?.sources?.map(({ pointer }) => pointer));
    for (const source of sourcesOf(record.application.spec)) {
      const target = unlessFailing(() => targetOf(source));
      if (target) pointers.add(target.id);
    }
    for (const pointer of pointers) remember(followers, pointer, () => []).push(record);
  }
  return followers;
}
