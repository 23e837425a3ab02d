import { readFolder } from "../../lib/adapters/checkout/folder.ts";
import { createClusterClientWithoutAws } from "../../lib/adapters/cluster/client.ts";
import { githubAppToken } from "../../lib/adapters/forges/github-app.ts";
import { createGit } from "../../lib/adapters/git/remote.ts";
import { openRegistries } from "../../lib/adapters/registries/registries.ts";
import { createRemoteInputs } from "../../lib/adapters/remote-inputs.ts";
import { type Target, targetOf } from "../../lib/argo/application/revision.ts";
import type { ApplicationSet } from "../../lib/argo/appset/application-set.ts";
import { type Resource, sortResources } from "../../lib/argo/resources.ts";
import { remember } from "../../lib/base/concurrency.ts";
import { invalidInput, within } from "../../lib/base/failure.ts";
import { generatorInputs } from "../../lib/desired/access/generator-inputs.ts";
import { hostRegistrations } from "../../lib/desired/access/hosts.ts";
import { openReach } from "../../lib/desired/access/reach.ts";
import type { Repositories } from "../../lib/desired/access/repositories.ts";
import { applicationsOf } from "../../lib/desired/generate.ts";
import { type Fleet, idOf, setIdOf } from "../../lib/service/state/fleet.ts";
import { readResourceFiles } from "../input/resource-files.ts";
import { warn } from "../output/warn.ts";

export type OfflineOptions = { clusters?: string[]; repo?: string[]; allow?: string[] };

/** The Applications in files, and those that the sets in them generate. */
export async function loadApplications(
  files: readonly string[],
  options: OfflineOptions & { explain?: boolean },
) {
  const placed = readResourceFiles([...files, ...(options.clusters ?? [])]);
  if (placed.every(({ resource }) => "registration" in resource))
    throw invalidInput(`no ApplicationSet or Application in ${files.join(", ")}`);
  const { reach, inputsOf } = openOffline(
    placed.map(({ resource }) => resource),
    options,
  );
  const { clusters, explain } = options;
  return { ...(await applicationsOf(placed, { inputsOf, knowsClusters: !!clusters, explain, warn })), reach };
}

/** What the service could reach if `resources` were registered, but with folders in place of some repositories. `own` gives more such folders. */
export function openOffline(
  resources: readonly Resource[],
  options: OfflineOptions,
  own?: (target: Target) => string | undefined,
) {
  const { applications, sets, registrations, credentials } = sortResources(resources);
  const origin = { kind: "direct" } as const;
  const fleet: Fleet = {
    applications: new Map(
      applications.map((application) => [idOf({ application }), { application, origin }]),
    ),
    sets: new Map(sets.map((set) => [setIdOf({ set }), { set, origin }])),
    registrations: [...registrations, ...within("--allow", () => hostRegistrations(options.allow ?? []))],
    tombstones: [],
    pointers: new Map(),
  };
  const ports = {
    git: createGit(),
    remote: { ...createRemoteInputs(), openCluster: createClusterClientWithoutAws },
    openRegistries,
    githubAppToken,
    credentials: { get: async (name: string) => credentials.get(name) },
  };
  const online = openReach(ports, fleet);
  const folders = new Map((options.repo ?? []).map(parseStandIn));
  const folderOf = (target: Target) => folders.get(target.repository.id) ?? own?.(target);
  const reach = { ...online, repositories: withFolders(online.repositories, folderOf) };
  return { reach, ports, inputsOf: (set: ApplicationSet) => generatorInputs({ set, origin }, reach, ports) };
}

function withFolders(
  repositories: Repositories,
  folderOf: (target: Target) => string | undefined,
): Repositories {
  const read = new Map<string, ReturnType<typeof readFolder>>();
  const local = (target: Target) => {
    const folder = target.registry?.chart ? undefined : folderOf(target);
    return folder === undefined ? undefined : remember(read, target.id, () => readFolder(folder, target));
  };
  return {
    ...repositories,
    resolve: async (target) => (await local(target))?.commit ?? repositories.resolve(target),
    tree: async (target, commit, options) =>
      (await local(target))?.tree ?? repositories.tree(target, commit, options),
  };
}

/** A repository's id, and its folder. */
export function parseStandIn(option: string): [string, string] {
  const [, url, folder] = /^([^=]+)=(.+)$/s.exec(option) ?? [];
  if (!url || !folder) throw invalidInput("--repo takes URL=DIR");
  return [within("--repo", () => targetOf({ repoURL: url })).repository.id, folder];
}
