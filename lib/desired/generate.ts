import { randomBytes } from "node:crypto";
import type { Application } from "../argo/application/application.ts";
import type { ApplicationSet } from "../argo/appset/application-set.ts";
import { refuseMisspeltKind } from "../argo/appset/application-set.ts";
import { expandSet } from "../argo/appset/expand.ts";
import type { ExplainedRow } from "../argo/appset/explain.ts";
import { explainRow } from "../argo/appset/explain.ts";
import type { GeneratorInputs } from "../argo/appset/generators/generator.ts";
import {
  describeValidationErrors,
  type ValidationError,
  validateGenerated,
} from "../argo/appset/validation.ts";
import { type PlacedManifest, type Resource, toResource } from "../argo/resources.ts";
import { within, withinAsync } from "../base/failure.ts";
import { applicationId } from "../kube/identity.ts";

export type PlacedResource = PlacedManifest & { readonly resource: Resource };

/** Objects that mean nothing to driftgate, such as an AppProject, are passed over. */
export function resourcesAmong(
  manifests: readonly PlacedManifest[],
  passOver?: (place: string) => void,
): PlacedResource[] {
  return manifests.flatMap(({ place, manifest }) => {
    within(place, () => refuseMisspeltKind(manifest));
    const resource = within(place, () => toResource(manifest));
    if (!resource) passOver?.(place);
    return resource ? [{ place, manifest, resource }] : [];
  });
}

type Options = {
  readonly inputsOf: (set: ApplicationSet) => GeneratorInputs;
  /** Otherwise any destination may exist. */
  readonly knowsClusters: boolean;
  readonly explain?: boolean;
  readonly warn: (warning: string) => void;
};

/** The Applications among resources, and those that the sets generate. `errors` are offences; a generator's error is thrown. */
export async function applicationsOf(
  placed: readonly PlacedResource[],
  { inputsOf, knowsClusters, explain, warn }: Options,
) {
  const applications = new Map<string, { application: Application; place: string }>();
  const explained: ExplainedRow[] = [];
  const errors: string[] = [];
  const add = (application: Application, place: string) => {
    const id = applicationId(application.metadata);
    const earlier = applications.get(id)?.place;
    if (earlier === undefined) applications.set(id, { application, place });
    else if (earlier !== place)
      errors.push(`${place}: Application ${id} is a duplicate of one from ${earlier}`);
  };
  // Argo CD generates a name that Kubernetes then refuses, so that is only a warning.
  const isFatal = ({ kind }: ValidationError) =>
    kind === "unnamed" || kind === "clash" || (kind === "unknown-cluster" && knowsClusters);

  for (const { place, resource } of placed) {
    if ("application" in resource) add(resource.application, place);
    if (!("set" in resource)) continue;
    const { set } = resource;
    const inputs = inputsOf(set);
    const generated = await withinAsync(place, expandSet(set, inputs, { now: Date.now, randomBytes }));
    for (const { application, from } of generated) {
      add(application, place);
      if (!explain) continue;
      explained.push({
        set: applicationId(set.metadata),
        application: application.metadata.name,
        parameters: explainRow(from, !!set.spec.goTemplate),
      });
    }

    const offences = validateGenerated(
      generated.map(({ application }) => application),
      inputs.clusters,
    );
    const fatal = offences.filter(isFatal);
    const doubtful = offences.filter(({ kind }) => kind === "unregistrable");
    if (fatal.length > 0) errors.push(`${place}: ${describeValidationErrors(fatal)}`);
    if (doubtful.length > 0) warn(`${place}: ${describeValidationErrors(doubtful)}`);
    if (generated.length === 0) warn(`${place}: generates no Application`);
  }

  return {
    applications: [...applications.values()].map(({ application }) => application),
    explained,
    errors,
  };
}
