import { type Application, checkedSources, guardOf } from "../argo/application/application.ts";
import type { DigestKey } from "../base/digest.ts";
import type { Jq } from "../base/jq.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { withSelectedPaths } from "../desired/objects/ignore.ts";
import type { Claim } from "../guard/claims/claim.ts";
import { namespaceClaims } from "../guard/claims/namespaces.ts";
import { ownObjects } from "../guard/claims/own.ts";
import type { Catalog } from "../kube/catalog.ts";
import { applicationId } from "../kube/identity.ts";

type Basis = {
  readonly objects: readonly RenderedObject[];
  readonly kindOf: Catalog;
  readonly cluster: string;
  readonly revision: string;
  readonly digestKey: DigestKey;
  readonly jq: Jq;
};

/** By object id: the claims that the service would store for these objects. */
export async function claimsOf(application: Application, basis: Basis): Promise<Map<string, Claim>> {
  const { objects, kindOf, cluster, revision, digestKey, jq } = basis;
  // The caller names no files, so all are credited to the first source that gives any.
  const sources = checkedSources(application.spec);
  const source = Math.max(
    sources.findIndex(({ path, chart }) => path || chart),
    0,
  );
  const masked = objects.map((object) => ({ ...object, source }));
  const rendered = await withSelectedPaths(masked, application, jq);
  const context = {
    application: applicationId(application.metadata),
    spec: application.spec,
    cluster,
    revisions: sources.map(() => revision),
    digestKeyId: digestKey.id,
    before: new Map(),
  };
  const owned = ownObjects(rendered, context, kindOf);
  const { chart, path } = sources[source] ?? {};
  const shown = { guard: guardOf(application), file: chart || path || ".", values: undefined };
  return new Map(
    [...owned, ...namespaceClaims(owned, cluster)].map(({ id, claim }) => [id, { ...claim, ...shown }]),
  );
}
