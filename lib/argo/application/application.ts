import * as z from "zod";
import { Failure, invalidInput } from "../../base/failure.ts";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import { findRepository, hasPassword } from "../../repository/repository-url.ts";
import { GUARD_ANNOTATION, GUARD_MODES, type GuardMode } from "./guard-settings.ts";
import { checkName, type KeptMetadata, keptMetadata } from "./metadata.ts";
import { holdsOnlyZeros } from "./source-type.ts";

// Go reads null as "not set", and YAML makes null of a key with nothing after it.
const text = z.string().nullish();
const flag = z.boolean().nullish();
const block = z.custom<JsonObject>(isObject, "expected a map").nullish();

export const sourceShape = z.object({
  repoURL: text,
  targetRevision: text,
  tagPrefix: text,
  path: text,
  chart: text,
  ref: text,
  helm: block,
  kustomize: block,
  plugin: block,
  directory: z
    .object({
      recurse: flag,
      include: text,
      exclude: text,
      disableExtensionFilter: flag,
      jsonnet: block,
    })
    .nullish(),
});

const ignoreRuleShape = z.object({
  group: text,
  kind: text,
  name: text,
  namespace: text,
  jsonPointers: z.array(z.string()).nullish(),
  jqPathExpressions: z.array(z.string()).nullish(),
  managedFieldsManagers: z.array(z.string()).nullish(),
});

export const applicationSpecShape = z.object({
  project: text,
  syncPolicy: z
    .object({
      automated: z.object({ enabled: flag, prune: flag, selfHeal: flag, allowEmpty: flag }).nullish(),
      syncOptions: z.array(z.string()).nullish(),
    })
    .nullish(),
  revisionHistoryLimit: z.int().nullish(),
  source: sourceShape.nullish(),
  sources: z.array(sourceShape).nullish(),
  sourceHydrator: block,
  destination: z.object({ server: text, name: text, namespace: text }).nullish(),
  ignoreDifferences: z.array(ignoreRuleShape).nullish(),
});

export type Source = z.infer<typeof sourceShape>;
export type IgnoreRule = z.infer<typeof ignoreRuleShape>;
export type Destination = NonNullable<z.infer<typeof applicationSpecShape>["destination"]>;

/** An Argo CD Application. Its spec is kept whole, with the fields that driftgate does not read. */
export type Application = {
  readonly apiVersion: string;
  readonly kind: "Application";
  readonly metadata: KeptMetadata;
  readonly spec: JsonObject & z.infer<typeof applicationSpecShape>;
  /** The field by which its manifest's `operation` starts another sync than the spec describes, if it does. */
  readonly unsupportedOperation?: string;
};

const withSpec = z.object({ spec: applicationSpecShape });

/** Checks types. `checkedSources` checks the meaning. */
export function toApplicationSpec(spec: Json | undefined): Application["spec"] {
  validate(withSpec, { spec });
  return spec as Application["spec"];
}

export function toApplication(manifest: Manifest): Application {
  const [metadata, spec] = [keptMetadata(manifest), toApplicationSpec(manifest.spec)];
  const application = { apiVersion: manifest.apiVersion, kind: "Application", metadata, spec } as const;
  checkRegistrable(application);
  const field = departureOf(manifest, spec);
  return field ? { ...application, unsupportedOperation: `operation.sync.${field}` } : application;
}

/** With any of these, a sync applies or deletes something other than what the sources give. */
const DEPARTURES = [
  "manifests",
  "prune",
  "resources",
  "revisions",
  "source",
  "sources",
  "syncOptions",
  "syncStrategy",
];

function departureOf(manifest: Manifest, { source }: Application["spec"]): string | undefined {
  // An export from a cluster may catch a sync that is under way.
  if (at(manifest, "status", "operationState")) return undefined;
  const sync = objectAt(manifest, "operation", "sync");
  if (sync.revision && sync.revision !== (source?.targetRevision || "HEAD")) return "revision";
  return DEPARTURES.find((field) => !holdsOnlyZeros(sync[field]));
}

/** What driftgate asks of an Application before it stores one. */
export function checkRegistrable({ metadata, spec }: Application): void {
  checkName("name", metadata.name);
  const guard = metadata.annotations?.[GUARD_ANNOTATION];
  if (guard !== undefined && !GUARD_MODES.some((mode) => mode === guard)) {
    throw invalidInput(`metadata.annotations["${GUARD_ANNOTATION}"]: use one of ${GUARD_MODES.join(", ")}`);
  }
  if ([spec.source, ...(spec.sources ?? [])].some((source) => hasPassword(source?.repoURL ?? ""))) {
    throw invalidInput("a repoURL holds a password or token; move it to a repository Secret");
  }
}

export function isMultiSource(spec: Application["spec"]): boolean {
  return !!spec.sources?.length;
}

export function sourcesOf(spec: Application["spec"]): readonly Source[] {
  return spec.sources?.length ? spec.sources : spec.source ? [spec.source] : [];
}

/** Its sources, and the source that Argo CD's hydrator renders for it. */
export function sourcesBehind(spec: Application["spec"]): readonly Source[] {
  const dry = (key: string) => textAt(spec.sourceHydrator, "drySource", key);
  const repoURL = dry("repoURL");
  const hydrated = repoURL ? [{ repoURL, path: dry("path"), targetRevision: dry("targetRevision") }] : [];
  return [...sourcesOf(spec), ...hydrated];
}

export function sourcePlace(spec: Application["spec"], index: number): string {
  return isMultiSource(spec) ? `spec.sources[${index}]` : "spec.source";
}

/** The sources, in order, of a spec that can work. */
export function checkedSources(spec: Application["spec"]): readonly Source[] {
  if (spec.sourceHydrator) throw new Failure("unsupported", "spec.sourceHydrator is not supported");
  const sources = sourcesOf(spec);
  if (sources.length === 0) throw new Failure("invalid-spec", "spec.source or spec.sources is required");
  sources.forEach((source, index) => {
    const problem =
      sourceProblem(source, isMultiSource(spec), sources.slice(0, index)) ??
      (isMultiSource(spec) ? referenceProblem(source, sources) : undefined);
    if (problem) throw new Failure("invalid-spec", `${sourcePlace(spec, index)}: ${problem}`);
  });
  return sources;
}

function sourceProblem(source: Source, multiSource: boolean, earlier: readonly Source[]): string | undefined {
  const { repoURL, path, chart, ref, targetRevision } = source;
  if (!repoURL) return "repoURL is required";
  if (!path && !chart && !(multiSource && ref)) {
    return `${multiSource ? "path, chart or ref" : "path or chart"} is required`;
  }
  if (chart && !targetRevision) return "a chart needs a targetRevision";
  if (!ref || !multiSource) return undefined;
  if (!/^[\w-]+$/.test(ref)) return `ref ${JSON.stringify(ref)} may hold only letters, digits, _ and -`;
  return earlier.some((other) => other.ref === ref) ? `ref "${ref}" is used twice` : undefined;
}

/** The paths of a source's Helm files. */
export function helmFilesOf({ helm }: Source): string[] {
  const options = helm ?? undefined;
  const given = listAt(options, "fileParameters").map((entry) => at(entry, "path"));
  return [...listAt(options, "valueFiles"), ...given].filter((path) => typeof path === "string");
}

/** In a multi-source application, a Helm file whose path starts with `$name` is in the source with that `ref`. */
export function refsUsedBy(source: Source): string[] {
  // A name with a tag in it is still a template.
  return helmFilesOf(source).flatMap((path) => /^\$((?:(?!\{\{)[^/])*)(?:\/|$)/.exec(path)?.[1] ?? []);
}

function referenceProblem(source: Source, sources: readonly Source[]): string | undefined {
  const revisions = new Map<string | undefined, string>();
  for (const ref of refsUsedBy(source)) {
    const lender = sources.find((other) => other.ref === ref);
    if (!lender) return `a Helm file names the unknown ref $${ref}; no source has that ref`;
    if (lender.chart) return `a Helm file names the ref $${ref}, whose source is a chart`;
    const [repository, revision] = [
      findRepository(lender.repoURL ?? "")?.id ?? lender.repoURL ?? "",
      lender.targetRevision ?? "",
    ];
    if ((revisions.get(repository) ?? revision) !== revision)
      return `uses two refs to ${repository} with different targetRevisions`;
    revisions.set(repository, revision);
  }
  return undefined;
}

/** A guess from a file's text, which need not be valid YAML. */
export function mayDefineApplications(bytes: Uint8Array): boolean {
  const text = Buffer.from(bytes).toString("latin1");
  return text.includes("argoproj.io/") && /["']?kind["']?\s*:\s*["']?Application(?:Set)?\b/.test(text);
}

export function guardOf(application: Application): GuardMode | undefined {
  return GUARD_MODES.find((mode) => mode === annotation(application, GUARD_ANNOTATION));
}
