// AppProjects as they are registered. `../rules` decides what they permit.

import * as z from "zod";
import { validate } from "../../base/validate.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { hasPassword } from "../../repository/repository-url.ts";
import type { Application } from "../application/application.ts";
import { keptMetadata, type Named } from "../application/metadata.ts";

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

/** The fields that limit an application. The rest, such as `roles` with their tokens, is dropped. */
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
  readonly spec: ProjectSpec;
  /** The application that rendered it, unless it was registered directly. */
  readonly parent?: string;
  /** It comes from a list of all the installation's projects, so a project that is not known does not exist. */
  readonly isFromFullList?: true;
};

/** All that counts of a repository Secret in Git: it adds its URL to its project's `sourceRepos`. */
export type ProjectSourceRegistration = Named & {
  readonly type: "project-source";
  readonly project: string;
  readonly url: string;
  readonly parent?: string;
};

export function isProject({ apiVersion, kind }: Manifest): boolean {
  return kind === PROJECT_KIND && apiVersion.startsWith("argoproj.io/");
}

export function toProject(manifest: Manifest): ProjectRegistration {
  const { namespace, name, labels = {} } = keptMetadata(manifest);
  const { spec } = validate(z.object({ spec: specShape.nullish() }), manifest);
  return { type: "project", namespace, name, labels, spec: spec ?? {} };
}

export function projectNameOf({ spec }: Application): string {
  return spec.project || DEFAULT_PROJECT;
}
