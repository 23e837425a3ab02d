// A project as Argo CD enforces it: its own spec, and what Secrets and global projects add to it.

import { remember } from "../../base/concurrency.ts";
import { unlessFailing } from "../../base/failure.ts";
import { selects, toSelector } from "../../kube/selector.ts";
import type { Application } from "../application/application.ts";
import type { Installation } from "../installation/installation.ts";
import {
  DEFAULT_PROJECT,
  type ProjectRegistration,
  type ProjectSpec,
  projectNameOf,
} from "../installation/projects.ts";
import { isDeletedProject, type Registration } from "../installation/registrations.ts";

export type Project = ProjectSpec & { readonly name: string };

const resolved = new WeakMap<Installation, Map<string, Project>>();

/** Undefined if the project is not known. */
export function projectOf(application: Application, installation: Installation): Project | undefined {
  const own = installation.projects.get(projectNameOf(application));
  if (!own) return undefined;
  const byName = remember(resolved, installation, () => new Map());
  return remember(byName, own.name, () => withAdditions(own, installation));
}

function withAdditions(own: ProjectRegistration, installation: Installation): Project {
  const specs = [own.spec, scopedTo(own.name, installation), ...globalSpecsOf(own, installation)];
  const joined = <Item>(listOf: (spec: ProjectSpec) => readonly Item[] | null | undefined) =>
    specs.flatMap((spec) => listOf(spec) ?? []);
  const allowedInNamespaces = joined((spec) => spec.namespaceResourceWhitelist);
  return {
    ...own.spec,
    name: own.name,
    sourceRepos: joined((spec) => spec.sourceRepos),
    destinations: joined((spec) => spec.destinations),
    destinationServiceAccounts: joined((spec) => spec.destinationServiceAccounts),
    clusterResourceWhitelist: joined((spec) => spec.clusterResourceWhitelist),
    clusterResourceBlacklist: joined((spec) => spec.clusterResourceBlacklist),
    // An absent list permits every kind, and an empty list permits none.
    ...(allowedInNamespaces.length > 0 && { namespaceResourceWhitelist: allowedInNamespaces }),
    namespaceResourceBlacklist: joined((spec) => spec.namespaceResourceBlacklist),
    syncWindows: joined((spec) => spec.syncWindows),
  };
}

/** A repository or a cluster whose Secret names a project is permitted in that project. */
function scopedTo(project: string, { registrations, clusters, namespace }: Installation): ProjectSpec {
  return {
    sourceRepos: registrations.flatMap((entry) => {
      const isInGit = entry.type === "project-source" && entry.namespace === namespace;
      const scope = entry.type === "repository" ? entry.scope : isInGit ? entry : undefined;
      return scope?.project === project ? scope.url : [];
    }),
    destinations: clusters
      .filter((cluster) => cluster.project === project)
      .flatMap(({ server, namespaces = ["*"] }) =>
        namespaces.map((each) => ({ server: server.replace(/\/+$/, ""), namespace: each })),
      ),
  };
}

/** Argo CD stops at the first entry whose selector is invalid, or whose project is missing. */
function globalSpecsOf({ name, labels }: ProjectRegistration, installation: Installation): ProjectSpec[] {
  const specs: ProjectSpec[] = [];
  for (const { projectName, labelSelector } of installation.rules.globalProjects ?? []) {
    if (projectName === name) continue;
    const selector = unlessFailing(() => toSelector(labelSelector, "labels"));
    if (!selector) break;
    if (!selects(selector, labels)) continue;
    const global = installation.projects.get(projectName ?? "");
    if (global) specs.push(global.spec);
    else if (isMissing(projectName ?? "", installation)) break;
    else specs.push(UNSEEN_GLOBAL_PROJECT);
  }
  return specs;
}

/** A global project that is kept elsewhere may permit anything. The project's own denials still hold. */
const UNSEEN_GLOBAL_PROJECT: ProjectSpec = {
  sourceRepos: ["*"],
  destinations: [{ server: "*", name: "*", namespace: "*" }],
  destinationServiceAccounts: [{ server: "*", namespace: "*", defaultServiceAccount: "*" }],
  clusterResourceWhitelist: [{ group: "*", kind: "*" }],
  namespaceResourceWhitelist: [{ group: "*", kind: "*" }],
};

/** Whether a project surely does not exist. Most that driftgate has not seen are only kept elsewhere. */
export function isMissing(name: string, { projects, registrations, namespace }: Installation): boolean {
  // Argo CD makes the default project if there is none.
  if (name === DEFAULT_PROJECT || projects.has(name)) return false;
  const isDeleted = (entry: Registration) =>
    isDeletedProject(entry) && entry.namespace === namespace && entry.name === name;
  if (registrations.some(isDeleted)) return true;
  const lists = registrations.filter((entry) => entry.type === "project-list");
  return (
    lists.some((list) => list.namespace === namespace) && !lists.some(({ names }) => names.includes(name))
  );
}
