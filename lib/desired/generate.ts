import { randomBytes } from "node:crypto";
import type { Application } from "../argo/application/application.ts";
import { type ApplicationSet, refuseMisspeltKind } from "../argo/appset/application-set.ts";
import { type ExplainedRow, explainRow } from "../argo/appset/combine.ts";
import { expandSet } from "../argo/appset/expand.ts";
import type { GeneratorInputs } from "../argo/appset/generators/generator.ts";
import {
  describeValidationErrors,
  type ValidationError,
  validateGenerated,
} from "../argo/appset/validation.ts";
import type { Installation } from "../argo/installation/installation.ts";
import { type PlacedManifest, type Resource, toResource } from "../argo/resources.ts";
import { remember } from "../base/concurrency.ts";
import { within, withinAsync } from "../base/failure.ts";
import type { Warning } from "../base/warning.ts";
import { applicationId } from "../kube/identity.ts";
import { idOf } from "./fleet/fleet.ts";

// The first stage of an evaluation on its own, for `generate` and `render`. These print what a set generates,
// where the evaluator would pass over an invalid row and go on.

export type PlacedResource = PlacedManifest & { readonly resource: Resource };

/** Objects that mean nothing to driftgate, such as a Namespace, are passed over. */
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
  readonly installation: Installation;
  readonly inputsOf: (set: ApplicationSet) => GeneratorInputs;
  readonly explain?: boolean;
};

/** The Applications among resources, and those that the sets generate. A generator's failure is thrown. */
export async function applicationsOf(
  placed: readonly PlacedResource[],
  { installation, inputsOf, explain }: Options,
) {
  const applications = new Map<string, { application: Application; place: string }>();
  const explained: ExplainedRow[] = [];
  const errors: string[] = [];
  const warnings: Warning[] = [];
  const add = (application: Application, place: string) => {
    const id = applicationId(application.metadata);
    const earlier = remember(applications, id, () => ({ application, place })).place;
    if (earlier !== place) errors.push(`${place}: Application ${id} is a duplicate of one from ${earlier}`);
  };
  // Argo CD does generate a name that Kubernetes then refuses, so an unregistrable row is only a warning.
  const isFatal = ({ kind }: ValidationError) =>
    kind === "unknown-cluster" ? installation.knowsAllClusters : kind !== "unregistrable";

  for (const { place, resource } of placed) {
    if ("application" in resource) add(resource.application, place);
    if (!("set" in resource)) continue;
    const { set } = resource;
    const rows = await withinAsync(place, expandSet(set, inputsOf(set), { now: Date.now, randomBytes }));
    for (const { application, from } of rows) {
      add(application, place);
      const parameters = explain && explainRow(from, !!set.spec.goTemplate);
      if (parameters)
        explained.push({ set: idOf({ set }), application: application.metadata.name, parameters });
    }
    const invalid = validateGenerated(
      rows.map(({ application }) => application),
      installation,
    );
    const fatal = invalid.filter(isFatal);
    const doubtful = invalid.filter(({ kind }) => kind === "unregistrable");
    if (fatal.length > 0) errors.push(`${place}: ${describeValidationErrors(fatal)}`);
    if (doubtful.length > 0)
      warnings.push({ code: "invalid-row", message: `${place}: ${describeValidationErrors(doubtful)}` });
    if (rows.length === 0) warnings.push({ code: "no-rows", message: `${place}: generates no Application` });
  }
  return {
    applications: [...applications.values()].map(({ application }) => application),
    explained,
    errors,
    warnings,
  };
}
