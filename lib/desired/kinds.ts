import { credentialOf } from "../argo/installation/installation.ts";
import { remember } from "../base/concurrency.ts";
import { digest } from "../base/digest.ts";
import { compareText, equal } from "../base/json.ts";
import {
  type Catalog,
  createCatalog,
  groupKind,
  type ObjectType,
  typeName,
  withSchema,
} from "../kube/catalog.ts";
import { type KindDefinition, summaryAt } from "../kube/definitions.ts";
import { type Manifest, splitApiVersion } from "../kube/manifest.ts";
import type { World } from "../service/clusters/context.ts";
import { type Fleet, idOf } from "../service/state/fleet.ts";
import type { ApplicationRecord, Checked, FoundKinds } from "../service/state/records.ts";

/** An application, its cluster, and the types that it uses without defining them. */
type KindQuery = {
  readonly application: string;
  readonly server: string;
  readonly types: readonly ObjectType[];
};

type Definers = ReadonlyMap<string, readonly { application: string; definition: KindDefinition }[]>;

const indexes = new WeakMap<Fleet["applications"], Definers>();

/** By server and kind, the applications whose last good revisions define it, in the order of their ids. */
function definersIn({ applications }: Fleet): Definers {
  const known = indexes.get(applications);
  if (known) return known;
  const index = new Map<string, { application: string; definition: KindDefinition }[]>();
  const defining = [...applications].flatMap(([application, { published, removal }]) =>
    published?.defines && !removal ? [{ application, ...published.defines }] : [],
  );
  for (const { application, server, kinds } of defining.sort((a, b) =>
    compareText(a.application, b.application),
  )) {
    for (const [name, definition] of Object.entries(kinds))
      remember(index, `${server} ${name}`, () => []).push({ application, definition });
  }
  indexes.set(applications, index);
  return index;
}

export function definitionsDiffer(before: Fleet, after: Fleet): boolean {
  const [old, now] = [definersIn(before), definersIn(after)];
  return old.size !== now.size || [...now].some(([name, definers]) => !equal(definers, old.get(name)));
}

/** From the CRDs that other applications render for the cluster, else from the cluster itself. */
export async function findKinds(
  { application, server, types }: KindQuery,
  world: World,
): Promise<FoundKinds> {
  async function find(type: ObjectType): Promise<FoundKinds[string] | undefined> {
    const definer = definersIn(world.fleet)
      .get(`${server} ${groupKind(type)}`)
      ?.find((other) => other.application !== application);
    if (definer) {
      const { version } = splitApiVersion(type.apiVersion);
      return { ...summaryAt(definer.definition, version), from: definer.application };
    }
    const served = await world.clusterKinds(server, type, world.fleet);
    return served && { ...served, from: "cluster" };
  }
  const found = await Promise.all(types.map(async (type) => [typeName(type), await find(type)] as const));
  return Object.fromEntries(found.flatMap(([name, kind]) => (kind ? [[name, kind]] : [])));
}

/** Loads the schemas of `found`, and no others. */
export async function loadCatalog(
  manifests: readonly Manifest[],
  found: FoundKinds,
  world: World,
): Promise<Catalog> {
  const others = Object.entries(found).map(async ([name, { from, ...summary }]) => {
    const schema = summary.schemaId ? await world.schema(summary.schemaId) : undefined;
    return [name, withSchema(summary, schema)] as const;
  });
  return createCatalog(manifests, new Map(await Promise.all(others)));
}

export async function checkKinds(query: KindQuery, world: World): Promise<Checked["kinds"]> {
  const { server, types } = query;
  if (types.length === 0) return undefined;
  // A CRD that only moves to another application changes nothing.
  const found = Object.entries(await findKinds(query, world)).map(([name, { from, ...kind }]) => [
    name,
    kind,
  ]);
  return {
    server,
    types,
    hasCredentials: !!credentialOf(server, world.fleet.registrations),
    key: digest(found),
  };
}

/** Whether the kinds that an application takes from elsewhere are as they were when it was checked. */
export async function kindsStand(record: ApplicationRecord, world: World): Promise<boolean> {
  const kinds = record.checked?.kinds;
  return !kinds || equal(kinds, await checkKinds({ ...kinds, application: idOf(record) }, world));
}

/** The applications that must be done again, because a kind that they use has appeared, changed or left. */
export async function outdatedByKinds(world: World): Promise<string[]> {
  const users = [...world.fleet.applications.values()].filter(
    ({ checked, removal }) => checked?.kinds && !removal,
  );
  // One that was interrupted holds claims of another schema, even if its CRD has been changed back since.
  const standing = await Promise.all(users.map((record) => !record.intent && kindsStand(record, world)));
  return users.filter((_, index) => !standing[index]).map(idOf);
}
