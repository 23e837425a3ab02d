// The schemas of Argo CD 3.5's own kinds, for a checkout that does not hold their CRDs.
// They have no defaults, and every list is atomic. So the items of a list are described no further.

import { asResource } from "./schema/openapi.ts";
import type { KindInfo, Schema } from "./schema/schema.ts";

const TEXT: Schema = { type: "string" };
const FLAG: Schema = { type: "boolean" };
const COUNT: Schema = { type: "integer" };
const TEXTS: Schema = { items: TEXT };
const TEXT_MAP: Schema = { values: TEXT };
const FREE: Schema = { object: true, open: true, preserve: true };
const OBJECTS: Schema = { items: FREE };

/** Fields that it does not name are kept, since another release of Argo CD may have them. */
function struct(fields: Record<string, Schema>, required?: readonly string[]): Schema {
  return { fields, open: true, preserve: true, ...(required && { required }) };
}

/** Fields of one type, with their names apart by spaces. */
function all(schema: Schema, names: string): Record<string, Schema> {
  return Object.fromEntries(names.split(" ").map((name) => [name, schema]));
}

const TOOLS = {
  directory: struct({
    ...all(TEXT, "exclude include"),
    recurse: FLAG,
    jsonnet: struct({ ...all(OBJECTS, "extVars tlas"), libs: TEXTS }),
  }),
  helm: struct({
    ...all(TEXT, "kubeVersion namespace releaseName values version"),
    ...all(FLAG, "ignoreMissingValueFiles passCredentials skipCrds skipSchemaValidation skipTests"),
    ...all(TEXTS, "apiVersions valueFiles"),
    ...all(OBJECTS, "fileParameters parameters"),
    valuesObject: FREE,
  }),
  kustomize: struct({
    ...all(TEXT, "kubeVersion namePrefix nameSuffix namespace version"),
    ...all(
      FLAG,
      "commonAnnotationsEnvsubst forceCommonAnnotations forceCommonLabels ignoreMissingComponents",
    ),
    ...all(FLAG, "labelIncludeTemplates labelWithoutSelector"),
    ...all(TEXTS, "apiVersions components images"),
    ...all(TEXT_MAP, "commonAnnotations commonLabels"),
    ...all(OBJECTS, "patches replicas"),
  }),
  plugin: struct({ name: TEXT, ...all(OBJECTS, "env parameters") }),
};

const SOURCE = struct({ ...all(TEXT, "chart name path ref repoURL tagPrefix targetRevision"), ...TOOLS }, [
  "repoURL",
]);

const APPLICATION_SPEC = struct(
  {
    project: TEXT,
    destination: struct(all(TEXT, "name namespace server")),
    source: SOURCE,
    sources: { items: SOURCE },
    sourceHydrator: struct({
      drySource: struct({ ...all(TEXT, "path repoURL targetRevision"), ...TOOLS }),
      syncSource: struct(all(TEXT, "path repoURL targetBranch")),
      hydrateTo: struct({ targetBranch: TEXT }),
    }),
    syncPolicy: struct({
      automated: struct(all(FLAG, "allowEmpty enabled prune selfHeal")),
      managedNamespaceMetadata: struct(all(TEXT_MAP, "annotations labels")),
      retry: struct({
        limit: COUNT,
        refresh: FLAG,
        backoff: struct({ ...all(TEXT, "duration maxDuration"), factor: COUNT }),
      }),
      syncOptions: TEXTS,
    }),
    ...all(OBJECTS, "ignoreDifferences info"),
    revisionHistoryLimit: COUNT,
  },
  ["destination", "project"],
);

const SET_SPEC = struct(
  {
    ...all(OBJECTS, "generators ignoreApplicationDifferences"),
    ...all(FLAG, "applyNestedSelectors goTemplate"),
    goTemplateOptions: TEXTS,
    preservedFields: struct(all(TEXTS, "annotations labels")),
    strategy: struct({ ...all(TEXT, "deletionOrder type"), rollingSync: struct({ steps: OBJECTS }) }),
    syncPolicy: struct({ applicationsSync: TEXT, preserveResourcesOnDeletion: FLAG }),
    template: struct(
      {
        metadata: struct({
          ...all(TEXT, "name namespace"),
          ...all(TEXT_MAP, "annotations labels"),
          finalizers: TEXTS,
        }),
        spec: APPLICATION_SPEC,
      },
      ["metadata", "spec"],
    ),
    templatePatch: TEXT,
  },
  ["generators", "template"],
);

const PROJECT_SPEC = struct({
  description: TEXT,
  permitOnlyProjectScopedClusters: FLAG,
  ...all(TEXTS, "sourceNamespaces sourceRepos"),
  ...all(
    OBJECTS,
    "clusterResourceBlacklist clusterResourceWhitelist namespaceResourceBlacklist namespaceResourceWhitelist",
  ),
  ...all(OBJECTS, "destinations destinationServiceAccounts roles signatureKeys syncWindows"),
  orphanedResources: struct({ ignore: OBJECTS, warn: FLAG }),
  sourceIntegrity: struct({ git: struct({ policies: OBJECTS }) }),
});

function argoKind(plural: string, spec: Schema, statusSubresource: boolean) {
  return { plural, namespaced: true, statusSubresource, schema: asResource(struct({ spec, status: FREE })) };
}

/** By `typeName`. */
export const ARGO_KINDS: Readonly<Record<string, KindInfo & { readonly statusSubresource: boolean }>> = {
  "argoproj.io/v1alpha1/Application": argoKind("applications", APPLICATION_SPEC, false),
  "argoproj.io/v1alpha1/ApplicationSet": argoKind("applicationsets", SET_SPEC, true),
  "argoproj.io/v1alpha1/AppProject": argoKind("appprojects", PROJECT_SPEC, false),
};
