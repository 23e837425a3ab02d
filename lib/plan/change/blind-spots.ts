import { applicationId } from "../../kube/identity.ts";
import { definitionOf } from "../../service/state/fleet.ts";
import type { ApplicationPlan } from "../model/plan.ts";
import { filesOf } from "./entry.ts";
import type { Sorted } from "./pairs.ts";
import { nameOf, type RepositoryChange } from "./ports.ts";
import type { Snapshot } from "./snapshot.ts";
import { changesAny } from "./touched.ts";

// What a plan could not see, so that it never passes for all there is.

export function mayBeRendered(path: string): boolean {
  return /\.(?:ya?ml|json|tpl)$/.test(path);
}

export async function unreadFiles(
  { files, base, head }: RepositoryChange,
  snapshots: readonly Snapshot[],
  sorted: readonly Sorted[],
): Promise<string[]> {
  const entriesOf = (wanted: Sorted["state"]) =>
    sorted.flatMap(({ state, pair }) => (state === wanted ? [pair.old ?? [], pair.next ?? []].flat() : []));
  const readers = snapshots.flatMap(({ entries, expansions }) => [
    ...entries.values(),
    ...expansions.values(),
  ]);
  const rendered = await Promise.all(entriesOf("changed").map(filesOf));
  const defining = [...base.roots, ...head.roots].map(({ file }) => file ?? "");
  const unread = new Set(files);
  for (const read of [defining, ...rendered, ...readers.map((reader) => reader.read)])
    for (const file of read) unread.delete(file);
  // One that failed did not come to read all that it would have.
  const looked = entriesOf("failed").flatMap((entry) => entry.looked());
  return [...unread].filter((file) => !changesAny(looked, [file]));
}

/** A set or parent that fails on both sides hides applications, and those may be what reads a changed manifest. */
export function withBlindSpots(
  applications: readonly ApplicationPlan[],
  { fleet, offspring }: Snapshot,
  unread: readonly string[],
): ApplicationPlan[] {
  const file = unread.find(mayBeRendered);
  return applications.map((application) => {
    const { untouched, kind, namespace, message } = application;
    const record = (kind ? fleet.sets : fleet.applications).get(applicationId(application));
    if (!file || !untouched || !record || offspring.has(nameOf(definitionOf(record)))) return application;
    // Applications are deployed to Argo CD's own namespace.
    const mayBeParent =
      "set" in record || (record.application.spec.destination?.namespace || namespace) === namespace;
    return mayBeParent
      ? {
          ...application,
          untouched: undefined,
          message: `${message}; the applications that it makes are unknown, and may read ${file}`,
        }
      : application;
  });
}

export function describeBlindBase(base: Snapshot, head: Snapshot): string[] {
  return [...base.fleet.applications.values(), ...base.fleet.sets.values()]
    .map((record) => nameOf(definitionOf(record)))
    .filter((name) => !base.offspring.has(name))
    .filter((name) =>
      name.startsWith("ApplicationSet") ? head.offspring.has(name) : head.offspring.get(name)?.length,
    )
    .map(
      (name) =>
        `${name} fails on the base, so its applications are shown as new, and any that it loses are not shown`,
    );
}
