// AppProjects as they are registered. `../rules` decides what they permit.

import * as z from "zod";
import { type JsonObject, objectAt } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { hasPassword } from "../../repository/repository-url.ts";
import { isSecret } from "../../secrets/secret.ts";
import type { Application } from "../application/application.ts";
import { keptMetadata, type Named } from "../application/metadata.ts";
import { secretText, secretType } from "./secrets.ts";

export const PROJECT_KIND = "AppProject";
export const DEFAULT_PROJECT = "default";

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();
const flag = z.boolean().nullish();
const listOf = <Shape extends z.ZodRawShape>(shape: Shape) => z.array(z.object(shape)).nullish();
// A URL with a password matches no source, since no source may have one.
const urls = z
  .array(z.string())
  .transform((all) => all.filter((url) => !hasPassword(url.replace(/^!/, ""))))
  .nullish();

/** The fields that limit an application. */
const specShape = z.object({
  sourceRepos: urls,
  sourceNamespaces: texts,
  destinations: listOf({ server: text, name: text, namespace: text }),
  permitOnlyProjectScopedClusters: flag,
  destinationServiceAccounts: listOf({ server: text, namespace: text, defaultServiceAccount: text }),
  clusterResourceWhitelist: listOf({ group: text, kind: text, name: text }),
  clusterResourceBlacklist: listOf({ group: text, kind: text, name: text }),
  namespaceResourceWhitelist: listOf({ group: text, kind: text }),
  namespaceResourceBlacklist: listOf({ group: text, kind: text }),
  syncWindows: listOf({
    kind: text,
    schedule: text,
    duration: text,
    timeZone: text,
    applications: texts,
    namespaces: texts,
    clusters: texts,
    andOperator: flag,
    manualSync: flag,
    syncOverrun: flag,
  }),
  signatureKeys: listOf({ keyID: text }),
  sourceIntegrity: z
    .object({
      git: z
        .object({
          policies: listOf({
            repos: listOf({ url: text }),
            gpg: z.object({ mode: text, keys: texts }).nullish(),
          }),
        })
        .nullish(),
    })
    .nullish(),
});

export type ProjectSpec = z.infer<typeof specShape>;

export type ProjectRegistration = Named & {
  readonly type: "project";
  /** The `globalProjects` of `argocd-cm` select projects by these. */
  readonly labels: Readonly<Record<string, string>>;
  /** It has the other fields too, so that a plan shows when they change. */
  readonly spec: JsonObject & ProjectSpec;
  /** The application that rendered it, unless it was registered directly. */
  readonly parent?: string;
  /** Its parent's sync deletes it once it leaves Git. */
  readonly isPruned?: true;
  /** It has left Git and is deleted, so its applications have no project. */
  readonly isDeleted?: true;
};

/** All that counts of a repository Secret in Git: it adds its URL to its project's `sourceRepos`. */
export type ProjectSourceRegistration = Named & {
  readonly type: "project-source";
  readonly project: string;
  readonly url: string;
  readonly parent?: string;
};

/** The names of all of an installation's projects. With it, driftgate knows that any other project does not exist. */
export type ProjectListRegistration = Named & {
  readonly type: "project-list";
  readonly names: readonly string[];
};

const LIST_TYPE = { apiVersion: "driftgate.io/v1", kind: "ProjectList" } as const;

/** An import sends this object beside the projects, of which it leaves out those that Git has. */
export function projectListOf(namespace: string, names: readonly string[]): Manifest {
  return { ...LIST_TYPE, metadata: { namespace, name: "projects" }, names: names.toSorted() };
}

export function toProjectList(manifest: Manifest): ProjectListRegistration | undefined {
  if (manifest.apiVersion !== LIST_TYPE.apiVersion || manifest.kind !== LIST_TYPE.kind) return undefined;
  const { namespace, name } = keptMetadata(manifest);
  return {
    type: "project-list",
    namespace,
    name,
    ...validate(z.object({ names: z.array(z.string()) }), manifest),
  };
}

/** Undefined unless the object is a repository Secret that names a project. It takes no credentials. */
export function toProjectSource(manifest: Manifest): ProjectSourceRegistration | undefined {
  if (!isSecret(manifest) || secretType(manifest) !== "repository") return undefined;
  const { project, url = "" } = secretText(manifest);
  if (!project || !url || hasPassword(url.trim())) return undefined;
  const { namespace, name } = keptMetadata(manifest);
  return { type: "project-source", namespace, name, project, url: url.trim() };
}

export function isProject({ apiVersion, kind }: Manifest): boolean {
  return kind === PROJECT_KIND && apiVersion.startsWith("argoproj.io/");
}

export function toProject(manifest: Manifest): ProjectRegistration {
  const { namespace, name, labels = {} } = keptMetadata(manifest);
  const { spec } = validate(z.object({ spec: specShape.nullish() }), manifest);
  return {
    type: "project",
    namespace,
    name,
    labels,
    spec: { ...objectAt(manifest, "spec"), ...spec } as ProjectRegistration["spec"],
  };
}

export function projectNameOf({ spec }: Application): string {
  return spec.project || DEFAULT_PROJECT;
}
