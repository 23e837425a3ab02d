import * as z from "zod";
import { treeOf } from "../adapters/checkout/listing.ts";
import type { ApplicationSet } from "../argo/appset/application-set.ts";
import type { GeneratorInputs } from "../argo/appset/generators/generator.ts";
import { type Installation, parseInstallation } from "../argo/installation/installation.ts";
import { sortResources } from "../argo/resources.ts";
import { Failure, invalidInput, within } from "../base/failure.ts";
import { localInputsOf, visibleFrom } from "../desired/access/hosts.ts";
import { applicationsOf, resourcesAmong } from "../desired/generate.ts";
import { placeOf } from "../kube/manifest.ts";
import { hasPassword, toRepository } from "../repository/repository-url.ts";
import type { Tree } from "../repository/tree.ts";
import type * as api from "./api.d.ts";
import { anything, detached, readObjects, readOptions } from "./arguments.ts";
import { reportingAsync, withoutLines } from "./input-error.ts";

type Files = Readonly<Record<string, string>>;

// A URL may hold a token, so a wrong entry must not be named by its key before that is ruled out.
const repositoriesShape = z
  .record(z.string(), z.unknown())
  .refine((repositories) => !Object.keys(repositories).some(hasPassword), "a URL holds a password or token")
  .pipe(z.record(z.string(), z.record(z.string(), z.string())));

/** What generators can read in the library: what the caller gave, and no network or disk. */
function givenInputs(
  installation: Installation,
  repositories: Readonly<Record<string, Files>>,
): (set: ApplicationSet) => GeneratorInputs {
  const trees = new Map(
    Object.entries(repositories).map(([url, files]) =>
      within("repositories", () => [toRepository(url).id, within(url, () => treeOfTexts(files))] as const),
    ),
  );
  return ({ metadata }) => ({
    ...localInputsOf(visibleFrom(metadata.namespace, installation)),
    async tree(repoURL) {
      if (hasPassword(repoURL)) throw invalidInput("repoURL holds a password or token");
      const { id, url } = toRepository(repoURL);
      const tree = trees.get(id);
      if (!tree) throw invalidInput(`the library fetches nothing; give the files of ${url} in repositories`);
      return tree;
    },
    checkHost: refuse,
    secret: refuse,
    clusterConfig: refuse,
    openForge: refuse,
    callPlugin: refuse,
    openCluster: refuse,
  });
}

function refuse(): never {
  throw new Failure(
    "unsupported",
    "this generator needs the network, which the library never uses; run driftgate generate",
  );
}

function treeOfTexts(files: Files): Tree {
  const entries = Object.keys(files).map((path) => {
    if (path.split("/").some((name) => ["", ".", ".."].includes(name)))
      throw invalidInput(`${JSON.stringify(path)} is not a path from the root, such as apps/web/config.json`);
    return { path, id: path, type: "file" } as const;
  });
  return treeOf(entries, async (path) => Buffer.from(files[path] ?? ""));
}

const OPTIONS = { clusters: anything, repositories: repositoriesShape.optional() };

export const generate: typeof api.generate = (manifests, options) =>
  reportingAsync(async () => {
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
  });
