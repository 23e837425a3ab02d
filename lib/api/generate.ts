import { parseInstallation } from "../argo/installation/installation.ts";
import { sortResources } from "../argo/resources.ts";
import { invalidInput } from "../base/failure.ts";
import { applicationsOf, resourcesAmong } from "../desired/generate.ts";
import { placeOf } from "../kube/manifest.ts";
import type * as api from "./api.d.ts";
import { anything, readObjects, readOptions } from "./arguments.ts";
import { givenInputs, repositoriesShape } from "./given-inputs.ts";
import { rethrow, withoutLines } from "./input-error.ts";
import { detached } from "./plain.ts";

const OPTIONS = { clusters: anything, repositories: repositoriesShape.optional() };

export const generate: typeof api.generate = async (manifests, options) => {
  try {
    const { clusters, repositories = {} } = readOptions(options, OPTIONS);
    const objects = [...readObjects(manifests, "manifests"), ...readObjects(clusters ?? [], "clusters")];
    const placed = resourcesAmong(objects.map((object) => ({ ...object, place: placeOf(object) })));
    if (placed.every(({ resource }) => "registration" in resource))
      throw invalidInput("manifests: there is no ApplicationSet or Application");

    const { registrations } = sortResources(placed.map(({ resource }) => resource));
    const installation = parseInstallation(registrations, {
      knowsAllClusters: clusters !== undefined && clusters !== null,
    });
    const inputsOf = givenInputs(installation, repositories);
    const { applications, errors, warnings } = await applicationsOf(placed, { installation, inputsOf });
    if (errors.length > 0) throw invalidInput(errors.join("\n"));
    return {
      applications: detached(applications),
      warnings: warnings.map(({ message }) => withoutLines(message)),
    };
  } catch (error) {
    return rethrow(error);
  }
};
