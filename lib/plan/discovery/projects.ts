// Which of the AppProjects in a checkout's plain files are an installation's.

import { isProject, toProject, toProjectSource } from "../../argo/installation/projects.ts";
import { type Registration, registrationId } from "../../argo/installation/registrations.ts";
import { digest } from "../../base/digest.ts";
import { unlessFailing } from "../../base/failure.ts";
import { groupBy, isObject, stringifyJson, without } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { bySide, type Sided, type SideName } from "../change/sides.ts";
import type { HeldFile } from "./settings.ts";

export type HeldProject = {
  readonly file: HeldFile;
  readonly manifest: Manifest;
  readonly registration: Registration;
};

type Installation = {
  readonly held: Sided<readonly HeldFile[]>;
  mayBeOurs(file: HeldFile): boolean;
  /** Where Argo CD runs. A project without a namespace is applied there. */
  readonly namespace: string;
  /** The files of its roots. */
  readonly rootFiles: readonly string[];
  /** What its applications render. That is a parent's to add, change and remove. */
  readonly rendered: Sided<readonly Registration[]>;
};

/** The projects in an installation's files, and the registrations that the user has `given` with those added. */
export function withProjects(given: Sided<readonly Registration[]>, installation: Installation) {
  const { held, rendered } = installation;
  const projects = bySide((side) => projectsOn(side, installation));
  const inFiles = bySide((side) => projects[side].map(({ registration }) => registration));
  const inGit = bySide((side) => new Set([...inFiles[side], ...rendered[side]].map(registrationId)));
  // What the user gives is as the cluster has it, and Git may be about to change that.
  const notInGit = (entry: Registration) => !inGit.head.has(registrationId(entry));
  const deleted = inFiles.base.flatMap((entry) => {
    const isStillWritten = held.head.some(({ projectNames }) => projectNames.includes(entry.name));
    return entry.type === "project" && notInGit(entry) && !isStillWritten
      ? { ...entry, isDeleted: true as const }
      : [];
  });
  const registrations = {
    base: [...given.base.filter((entry) => !inGit.base.has(registrationId(entry))), ...inFiles.base],
    head: [...deleted, ...given.head.filter(notInGit), ...inFiles.head],
  };
  return { projects, registrations };
}

/**
 * Of several files that define one project, the one nearest to the roots counts. If equally near files differ, none
 * does: either may be for another environment, and a wrong project would refuse what Argo CD permits.
 */
function projectsOn(side: SideName, installation: Installation): HeldProject[] {
  const { held, mayBeOurs, namespace, rootFiles, rendered } = installation;
  const files = held[side].filter((file) => file.projects.length > 0 && mayBeOurs(file));
  const taken = new Set(rendered[side].map(registrationId));
  const found = files.flatMap((file) =>
    file.projects
      .filter((manifest) => !hasPlaceholders(manifest))
      .flatMap((manifest) => {
        const placed = { ...manifest, metadata: { namespace, ...manifest.metadata } };
        const registration = unlessFailing(() =>
          isProject(placed) ? toProject(placed) : toProjectSource(placed),
        );
        return registration?.namespace === namespace && !taken.has(registrationId(registration))
          ? { file, manifest, registration }
          : [];
      }),
  );
  return [...groupBy(found, ({ registration }) => registrationId(registration)).values()].flatMap(
    (rivals) => {
      if (rivals.length === 1) return rivals;
      const byNearness = groupBy(rivals, ({ file }) => nearness(file.path, rootFiles));
      const nearest = byNearness.get(Math.max(...byNearness.keys())) ?? [];
      return new Set(nearest.map(({ registration }) => digest(registration))).size === 1 ? nearest : [];
    },
  );
}

/** A file that a script fills in before it is applied, as with `${REPO_URL}`, does not say what the project permits. */
function hasPlaceholders({ spec = {} }: Manifest): boolean {
  return /\$[{(A-Z]|\{\{/.test(
    stringifyJson(isObject(spec) ? without(spec, ["description", "roles"]) : spec),
  );
}

/** How many leading steps a path shares with any of the others. */
function nearness(path: string, others: readonly string[]): number {
  const steps = path.split("/");
  return others.reduce((most, other) => {
    const theirs = other.split("/");
    const shared = steps.findIndex((step, index) => step !== theirs[index]);
    return Math.max(most, shared === -1 ? steps.length : shared);
  }, 0);
}
