import type { Application } from "../argo/application/application.ts";
import type { ApplicationSet } from "../argo/appset/application-set.ts";
import type { ClusterRegistration, Registration } from "../argo/installation/registrations.ts";
import { canonicalJson } from "../base/json.ts";
import { applicationId, normaliseServer } from "../kube/identity.ts";
import { type Fleet, parentOf } from "../service/state/fleet.ts";
import type { ApplicationRecord, Children, SetRecord } from "../service/state/records.ts";
import { publishedRevision } from "../service/state/revisions.ts";
import type { FleetStore } from "../service/state/store.ts";

/** A record to store, and the application whose render calls for it. */
type Write<Stored> = { readonly parent: string; readonly record: Stored };

type AdoptionPlan = {
  readonly applications: readonly Write<ApplicationRecord>[];
  readonly sets: readonly Write<SetRecord>[];
  readonly clusters: readonly Write<Registration>[];
};

const NONE: Children = { applications: [], sets: [], clusters: [] };

const renderedBy = (entry: Registration) => (entry.type === "cluster" ? entry.parent : undefined);

/** The applications that have children in the fleet, whether or not they are still there themselves. */
export function parentsIn({ applications, sets, registrations }: Fleet): Set<string> {
  const parents = [
    ...[...applications.values(), ...sets.values()].map(parentOf),
    ...registrations.map(renderedBy),
  ];
  return new Set(parents.filter((id) => id !== undefined));
}

/** The applications whose last good revision has children. */
export function renderingIn({ applications }: Fleet): string[] {
  return [...applications].filter(([, { published }]) => published?.hasChildren).map(([id]) => id);
}

/** What must be written for the fleet to hold what these applications' last good revisions render. */
export async function planAdoption(
  parents: readonly string[],
  store: FleetStore,
  fleet: Fleet,
): Promise<AdoptionPlan> {
  const rendered = new Map(
    await Promise.all(
      parents.map(async (id) => {
        const record = fleet.applications.get(id);
        const revision =
          record?.published?.hasChildren && !record.removal
            ? await publishedRevision(store, record)
            : undefined;
        return [id, revision?.children ?? NONE] as const;
      }),
    ),
  );

  /** A child belongs to whoever has it already, so a rendered one never overrides a direct registration. */
  function diff<Child, Stored>(
    stored: ReadonlyMap<string, Stored>,
    kind: {
      of(children: Children): readonly Child[];
      id(child: Child): string;
      parent(record: Stored): string | undefined;
      adopt(child: Child, parent: string, before?: Stored): Stored;
      remove(record: Stored): Stored;
      isLeaving?(record: Stored): boolean;
    },
  ): Write<Stored>[] {
    const wanted = new Map(
      [...rendered].map(([parent, children]) => [
        parent,
        new Map(kind.of(children).map((child) => [kind.id(child), child])),
      ]),
    );
    const writes = new Map<string, Write<Stored>>();
    const freed = new Set<string>();
    for (const [id, record] of stored) {
      if (kind.isLeaving?.(record)) freed.add(id);
      const parent = kind.parent(record);
      if (parent === undefined || wanted.get(parent)?.has(id) !== false) continue;
      freed.add(id);
      writes.set(id, { parent, record: kind.remove(record) });
    }
    for (const [parent, children] of wanted) {
      for (const [id, child] of children) {
        const before = stored.get(id);
        const isFree = freed.delete(id) || (!before && !writes.has(id));
        if (isFree || (before && !writes.has(id) && kind.parent(before) === parent))
          writes.set(id, { parent, record: kind.adopt(child, parent, before) });
      }
    }
    return [...writes]
      .filter(([id, { record }]) => canonicalJson(record) !== canonicalJson(stored.get(id)))
      .map(([, write]) => write);
  }

  const origin = (application: string) => ({ kind: "application", application }) as const;
  const secrets = fleet.registrations.filter(({ type }) => type !== "configmap" && type !== "host");
  // One whose parent has dropped it is on its way out, and is in nobody's way.
  const staying = secrets.filter(
    (other) =>
      rendered
        .get(renderedBy(other) ?? "")
        ?.clusters.some((each) => applicationId(each) === applicationId(other)) ?? true,
  );
  const accepted = new Set<ClusterRegistration>();
  for (const cluster of [...rendered.values()].flatMap(({ clusters }) => clusters)) {
    if (![...staying, ...accepted].some((other) => shadows(other, cluster))) accepted.add(cluster);
  }
  return {
    applications: diff<Application, ApplicationRecord>(fleet.applications, {
      of: (children) => children.applications,
      id: ({ metadata }) => applicationId(metadata),
      parent: parentOf,
      adopt: (application, parent, before) => ({
        ...before,
        removal: undefined,
        application,
        origin: origin(parent),
      }),
      remove: (record) => ({ ...record, removal: "pending" }),
      isLeaving: ({ removal }) => !!removal,
    }),
    sets: diff<ApplicationSet, SetRecord>(fleet.sets, {
      of: (children) => children.sets,
      id: ({ metadata }) => applicationId(metadata),
      parent: parentOf,
      adopt: (set, parent, before) => ({ ...before, removal: undefined, set, origin: origin(parent) }),
      remove: (record) => ({ ...record, removal: "pending" }),
      isLeaving: ({ removal }) => !!removal,
    }),
    clusters: diff<ClusterRegistration, Registration>(
      new Map(secrets.map((entry) => [applicationId(entry), entry])),
      {
        of: (children) => children.clusters.filter((cluster) => accepted.has(cluster)),
        id: applicationId,
        parent: renderedBy,
        adopt: (cluster) => cluster,
        remove: ({ namespace, name }) => ({ type: "removed", namespace, name }),
      },
    ),
  };
}

/** A second Secret must not make a name ambiguous, nor change the guard of a directly registered cluster. */
function shadows(other: Registration, rendered: ClusterRegistration): boolean {
  if (other.type !== "cluster" || (other.parent && applicationId(other) === applicationId(rendered)))
    return false;
  const sameServer = normaliseServer(other.cluster.server) === normaliseServer(rendered.cluster.server);
  const sameName = other.cluster.name === rendered.cluster.name;
  return other.parent ? sameName && !sameServer : sameName || sameServer;
}

/** For the schedule: the applications whose children are not in the fleet as they were rendered. */
export async function unsettledParents(store: FleetStore, fleet: Fleet): Promise<string[]> {
  const { applications, sets, clusters } = await planAdoption(
    [...new Set([...renderingIn(fleet), ...parentsIn(fleet)])],
    store,
    fleet,
  );
  return [...new Set([...applications, ...sets, ...clusters].map(({ parent }) => parent))];
}
