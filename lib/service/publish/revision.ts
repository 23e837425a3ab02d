import type { Application } from "../../argo/application/application.ts";
import { resourceStatus } from "../../argo/application/status.ts";
import { sharedIgnoresOf, syncsTo } from "../../argo/installation/installation.ts";
import { digest } from "../../base/digest.ts";
import { own } from "../../base/json.ts";
import { checkOrder } from "../../dataflow/sync-order.ts";
import { childrenIn } from "../../desired/children.ts";
import type { Resolved } from "../../desired/evaluate.ts";
import { combineRenders, type Inputs, manifestsIn, renderSources } from "../../desired/evaluate.ts";
import { findKinds, loadCatalog } from "../../desired/kinds.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { withSelectedPaths } from "../../desired/objects/ignore.ts";
import type { Usage } from "../../desired/workshop.ts";
import { namespaceClaims } from "../../guard/claims/namespaces.ts";
import { type OwnedObject, ownObjects } from "../../guard/claims/own.ts";
import { type Catalog, foreignTypes, typeName } from "../../kube/catalog.ts";
import { defineKinds, type KindDefinitions } from "../../kube/definitions.ts";
import { applicationId, clusterId } from "../../kube/identity.ts";
import { filesBehind, timestamp } from "../../kube/manifest.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import type { World } from "../clusters/context.ts";
import { idOf } from "../state/fleet.ts";
import type { ApplicationRecord, FoundKinds, Revision, RevisionObject } from "../state/records.ts";
import type { FleetStore } from "../state/store.ts";
import { type Depended, depend, refuseWithoutSync } from "./depend.ts";
import { MAX_ROUNDS, type TaskContext } from "./publish.ts";
import { warnOfSchemaChanges } from "./schema-warnings.ts";

export type Draft = Depended & {
  readonly revision: Revision;
  readonly rendered: readonly RenderedObject[];
  readonly kindOf: Catalog;
  /** What its CRDs define, and their schemas by id. */
  readonly definitions: KindDefinitions;
  readonly schemas: ReadonlyMap<string, Schema>;
};

type Basis = {
  readonly resolved: Resolved;
  readonly inputs: Inputs;
  readonly previous: Revision | undefined;
  readonly usage: Usage;
};

type Ground = Pick<Revision, "spec" | "sharedIgnores" | "server" | "revisions" | "digestKeyId" | "objects">;

/** What Git owns of `rendered`. Objects that are unchanged from `ground.objects` keep their commits. */
function ownedIn(
  application: Application,
  rendered: readonly RenderedObject[],
  ground: Ground,
  kindOf: Catalog,
) {
  const cluster = clusterId(ground.server);
  const owned = ownObjects(
    rendered,
    {
      ...ground,
      application: applicationId(application.metadata),
      cluster,
      before: new Map(ground.objects.map((object) => [object.id, object])),
    },
    kindOf,
  );
  const namespaces = namespaceClaims(owned, cluster);
  return { owned, namespaces, claims: [...owned, ...namespaces] };
}

/** A stored revision's claims, under the schemas that it was recorded with, and with its inputs resolved afresh. */
export async function claimsOfRevision(
  application: Application,
  revision: Revision,
  store: FleetStore,
  world: World,
): Promise<Depended> {
  const rendered = await store.getRender(revision.render);
  const kindOf = await loadCatalog(
    rendered.map(({ manifest }) => manifest),
    revision.kinds ?? {},
    world,
  );
  return depend(
    { ...ownedIn(application, rendered, revision, kindOf), server: revision.server, kindOf },
    world,
  );
}

/** Renders an application and works out what it owns. Nothing is stored yet. */
export async function draftRevision(
  record: ApplicationRecord,
  { resolved, inputs, previous, usage }: Basis,
  context: TaskContext,
): Promise<Draft> {
  const { ports, run, lease, round, world } = context;
  const { application } = record;
  const id = idOf(record);
  const before = previous?.objects ?? [];
  const renders = await renderSources(application, inputs, filesBehind(before), world);
  const manifests = manifestsIn(renders);
  usage.types = foreignTypes(manifests);
  const kinds = await findKinds({ application: id, server: resolved.server, types: usage.types }, world);
  const kindOf = await loadCatalog(manifests, kinds, world);
  const { objects, masked, warnings, notes } = combineRenders(
    application,
    { inputs, renders, kindOf },
    world,
  );
  const sharedIgnores = sharedIgnoresOf(world.fleet.registrations);
  const ignoring = { spec: application.spec, ...(sharedIgnores.length > 0 && { sharedIgnores }) };
  const rendered = await withSelectedPaths(masked, ignoring, ports.jq);
  if (syncsTo(resolved.server, world.fleet.registrations)) checkOrder(rendered);
  else refuseWithoutSync(rendered);
  const children = childrenIn(objects, record, resolved.server, world);
  const ground = {
    ...ignoring,
    server: resolved.server,
    revisions: resolved.sources.map(({ commit }) => commit),
    digestKeyId: world.digestKey.id,
  };
  const { owned, namespaces, claims } = ownedIn(
    application,
    rendered,
    { ...ground, objects: before },
    kindOf,
  );
  const summaries = owned.map((object) => summarise(object, kinds));
  const changes = await warnOfSchemaChanges(
    { application: id, previous, objects: summaries, kindOf },
    context,
  );
  const createdAt = timestamp(ports.clock.now());
  const since = (message: string) =>
    previous?.warnings.find((old) => old.message === message)?.lastTransitionTime;
  const revision: Revision = {
    ...ground,
    number: lease.fence * MAX_ROUNDS + round,
    ...(previous && { previous: previous.number }),
    run,
    createdAt,
    render: digest(rendered),
    tools: inputs.sources.map((source) => source?.tool ?? null),
    resources: rendered.map(({ manifest }) => resourceStatus(manifest)),
    objects: summaries,
    namespaces: namespaces.map(({ id, claim }) => ({ id, claim: digest(claim) })),
    ...(notes.length > 0 && { notes }),
    ...(Object.keys(inputs.renderers).length > 0 && { renderers: inputs.renderers }),
    ...(children && { children }),
    ...(Object.keys(kinds).length > 0 && { kinds }),
    ...(Object.keys(changes.formerSchemas).length > 0 && { formerSchemas: changes.formerSchemas }),
    warnings: [...warnings, ...changes.warnings].map((warning) => ({
      ...warning,
      lastTransitionTime: since(warning.message) ?? createdAt,
    })),
  };
  const depended = await depend({ server: resolved.server, owned, claims, kindOf }, world);
  return { revision, rendered, ...depended, kindOf, ...defineKinds(manifests) };
}

function summarise(
  { id, content, manifest, claim, alsoFrom }: OwnedObject,
  kinds: FoundKinds,
): RevisionObject {
  const { apiVersion, kind, schema, schemaId, repository, file, commit, values } = claim;
  const { namespace, name } = manifest.metadata;
  return {
    id,
    apiVersion,
    kind,
    namespace,
    name,
    schema,
    ...(schemaId && { schemaId, schemaFrom: own(kinds, typeName(claim))?.from ?? claim.application }),
    repository,
    file,
    ...(alsoFrom && { alsoFrom }),
    commit,
    values,
    content,
    claim: digest(claim),
  };
}

export function claimedIn(revision: Revision | undefined): Pick<RevisionObject, "id" | "claim">[] {
  return [...(revision?.objects ?? []), ...(revision?.namespaces ?? [])];
}

/** The objects whose claims differ between two revisions: new, changed or gone. */
export function changedClaims(before: Revision | undefined, after: Revision): string[] {
  const old = new Map(claimedIn(before).map(({ id, claim }) => [id, claim]));
  const changed = claimedIn(after)
    .filter(({ id, claim }) => old.get(id) !== claim)
    .map(({ id }) => id);
  for (const { id } of claimedIn(after)) old.delete(id);
  return [...changed, ...old.keys()];
}
