import pLimit from "p-limit";
import type { Application } from "../../lib/argo/application/application.ts";
import { destinationServer } from "../../lib/argo/installation/clusters.ts";
import { clustersOf } from "../../lib/argo/installation/installation.ts";
import { Failure } from "../../lib/base/failure.ts";
import { compareText, isObject, type Json, mapValues } from "../../lib/base/json.ts";
import * as pipeline from "../../lib/desired/evaluate.ts";
import { startUsage, type Workshop } from "../../lib/desired/workshop.ts";
import { createCatalog, isCrd } from "../../lib/kube/catalog.ts";
import type { Manifest } from "../../lib/kube/manifest.ts";
import { gather, RefusedHosts } from "../../lib/repository/refused-hosts.ts";
import { isMask, isSecret, maskSecret } from "../../lib/secrets/secret.ts";
import { resolveSources } from "../../lib/service/clusters/context.ts";
import { idOf } from "../../lib/service/state/fleet.ts";
import { readCrds } from "../input/crds.ts";
import { loadApplications, type OfflineOptions } from "../offline/offline.ts";
import { destinationAsWritten, offlineWorkshop } from "../offline/workshop.ts";
import { type Format, failOn, printObjects } from "../output/output.ts";

type Options = OfflineOptions & { crd?: string[]; showSecrets?: boolean; output: Format };

const APPLICATIONS_AT_ONCE = 16;

export async function render(files: string[], options: Options): Promise<void> {
  const given = readCrds(options.crd);
  const { applications, errors, reach } = await loadApplications(files, options);
  failOn(errors);
  const clusters = clustersOf(reach.fleet.registrations);
  const workshop = offlineWorkshop(reach);

  async function renderOne({ application }: { application: Application }) {
    // Without --clusters, any destination may exist.
    const server = options.clusters ? destinationServer(application.spec.destination, clusters) : "";
    const resolved = { server, sources: await resolveSources(application, workshop) };
    const inputs = await pipeline.gatherInputs(application, resolved, workshop, startUsage());
    const renders = await pipeline.renderSources(application, inputs, new Set(), workshop);
    const manifests = pipeline.manifestsIn(renders);
    return { application, inputs, renders, manifests, cluster: server || destinationAsWritten(application) };
  }

  const sources = await forEach(
    applications.map((application) => ({ application })),
    renderOne,
  );
  // The last CRD of a kind counts: an application's own, else that of the first application by id, as in the service.
  const defined = sources
    .flatMap(({ application, cluster, manifests }) =>
      manifests.filter(isCrd).map((crd) => ({ id: idOf({ application }), cluster, crd })),
    )
    .sort((a, b) => compareText(b.id, a.id));
  const renders = await forEach(sources, async ({ application, cluster, manifests, ...rendered }) => {
    const others = defined.filter((other) => other.cluster === cluster).map(({ crd }) => crd);
    const kindOf = createCatalog([...given, ...others, ...manifests]);
    return pipeline.combineRenders(application, { ...rendered, kindOf }, workshop);
  });

  const remarks = renders.flatMap(({ notes, warnings }) => [
    ...notes,
    ...warnings.map(({ message }) => message),
  ]);
  for (const remark of new Set(remarks)) console.error(`driftgate: note: ${remark}`);
  const manifests = renders.flatMap(({ objects }) => objects.map(({ manifest }) => manifest));
  printObjects(
    options.showSecrets ? manifests : manifests.map((manifest) => withoutSecrets(manifest, workshop)),
    options.output,
  );
}

/** Reports every application that fails, and not only the first. */
function forEach<Item extends { application: Application }, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const failures: string[] = [];
  const attempt = (item: Item) =>
    limit(work, item).catch((error) => {
      if (error instanceof Failure) failures.push(`Application ${idOf(item)}: ${error.message}`);
      throw error;
    });
  return gather(items.map(attempt)).catch((error) => {
    if (error instanceof RefusedHosts) {
      throw new Error(
        `${error.subject} not allowed; add ${error.words.map((host) => `--allow ${host}`).join(" ")}`,
      );
    }
    failOn(failures.sort());
    throw error;
  });
}

/** The output often ends up in a CI log. */
function withoutSecrets(manifest: Manifest, { digestKey }: Workshop): Json {
  if (!isSecret(manifest)) return manifest;
  const hide = (value: Json): Json =>
    isObject(value)
      ? mapValues(value, hide)
      : typeof value === "string" && isMask(value)
        ? "(secret)"
        : value;
  return hide(maskSecret(manifest, digestKey));
}
