import type { ClusterRegistration, Registration } from "../../argo/installation/registrations.ts";
import { registrationId } from "../../argo/installation/registrations.ts";
import { Failure, invalidInput } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import { applicationId } from "../../kube/identity.ts";
import type { Entry } from "./entry.ts";
import { nameOf, type PlanPorts, type Root } from "./ports.ts";
import { type Snapshot, type Walk, walkOnce } from "./snapshot.ts";

const MAX_PASSES = 6;

/** Rendered cluster Secrets feed generators, and a found file may turn out to be a parent's input, so this walks until both hold still. */
export async function takeSnapshot(walk: Walk, ports: PlanPorts): Promise<Snapshot> {
  const opened = new Map<string, Entry>();
  let [roots, registrations] = [walk.roots, ports.workshop.fleet.registrations];
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const snapshot = await walkOnce({ ...walk, roots }, { registrations, opened }, ports);
    const next = {
      roots: standingRoots(walk.roots, snapshot),
      registrations: withRenderedClusters(registrations, snapshot),
    };
    const hasSameRoots =
      next.roots.length === roots.length && next.roots.every((root, index) => root === roots[index]);
    if (hasSameRoots && equal(next.registrations, registrations)) return snapshot;
    ({ roots, registrations } = next);
  }
  throw invalidInput(
    "applications render each other, or clusters that generate more of them; name the top one with --root",
  );
}

/** A file that its parent no longer lists does not begin to stand alone: its application is removed. */
export function withoutFormerChildren(
  roots: readonly Root[],
  found: readonly Root[],
  base: Snapshot,
): Root[] {
  const placeOf = ({ file, definition }: Root) => `${file} ${nameOf(definition)}`;
  const children = new Set(found.map(placeOf));
  for (const root of base.roots) children.delete(placeOf(root));
  return roots.filter((root) => !children.has(placeOf(root)));
}

/** Without the found ones that another application renders, or builds on. */
function standingRoots(roots: readonly Root[], { consumed, children, expansions }: Snapshot): Root[] {
  const made = new Set(
    [
      ...[...children.values()].flatMap((each) =>
        each instanceof Failure ? [] : [...each.applications, ...each.sets],
      ),
      ...[...expansions.values()].flatMap(({ applications }) =>
        applications instanceof Failure ? [] : applications,
      ),
    ].map(nameOf),
  );
  return roots.filter(({ definition, file }) => {
    const reader = file === undefined ? undefined : consumed.get(file);
    const isOwnInput = definition.kind === "Application" && reader === applicationId(definition.metadata);
    return file === undefined || (!made.has(nameOf(definition)) && (reader === undefined || isOwnInput));
  });
}

/** A parent that fails keeps the clusters that it had, and a rendered Secret never replaces a registered one. */
function withRenderedClusters(
  registrations: readonly Registration[],
  { children }: Snapshot,
): Registration[] {
  const rendered = new Map<string, ClusterRegistration>();
  for (const each of children.values())
    for (const cluster of each instanceof Failure ? [] : each.clusters)
      rendered.set(registrationId(cluster), cluster);
  const kept = registrations.flatMap((entry) => {
    const again = rendered.get(registrationId(entry));
    rendered.delete(registrationId(entry));
    const parent = entry.type === "cluster" ? entry.parent : undefined;
    return parent === undefined || children.get(parent) instanceof Failure ? [entry] : (again ?? []);
  });
  return [...kept, ...rendered.values()];
}
