import * as z from "zod";
import { invalidInput } from "../../base/failure.ts";
import { isList, isObject, type Json, type JsonObject, stringifyJson } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { MissingKey } from "../../gotemplate/runtime/context.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { hasPassword } from "../../repository/repository-url.ts";
import { type KeptMetadata, keptMetadata } from "../application/metadata.ts";
import { SET_POLICIES } from "../installation/parameters.ts";

const block = z.custom<JsonObject>(isObject, "expected a map");
const texts = z.array(z.string()).nullish();

const specShape = z.object({
  goTemplate: z.boolean().nullish(),
  goTemplateOptions: texts,
  generators: z.array(block),
  template: block,
  templatePatch: z.string().nullish(),
  syncPolicy: z
    .object({
      applicationsSync: z.enum(SET_POLICIES).nullish(),
      preserveResourcesOnDeletion: z.boolean().nullish(),
    })
    .nullish(),
  preservedFields: z.object({ annotations: texts, labels: texts }).nullish(),
  ignoreApplicationDifferences: z
    .array(z.object({ name: z.string().nullish(), jsonPointers: texts, jqPathExpressions: texts }))
    .nullish(),
});

export type SetSpec = JsonObject & z.infer<typeof specShape>;

/** An Argo CD ApplicationSet. Its spec is kept whole, with the fields that driftgate does not read. */
export type ApplicationSet = {
  readonly apiVersion: string;
  readonly kind: "ApplicationSet";
  readonly metadata: KeptMetadata;
  readonly spec: SetSpec;
};

/** Checks the spec's types, but not inside its generators. `checkGenerators` checks those. */
export function toSetSpec(spec: Json | undefined): SetSpec {
  validate(z.object({ spec: specShape }), { spec });
  return spec as SetSpec;
}

/** The spec as text to search for repository URLs. Leaves out labels, annotations and Helm values. */
export function addressTextOf(spec: Json | undefined): string {
  const pruned = (value: Json): Json => {
    if (isList(value)) return value.map(pruned);
    if (!isObject(value)) return value;
    const isInert = (key: string) =>
      ["metadata", "info", "valuesObject", "parameters", "kustomize"].includes(key) ||
      (key === "values" && typeof value[key] === "string");
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, child]) => (isInert(key) ? [] : [[key, pruned(child)]])),
    );
  };
  return stringifyJson(pruned(spec ?? null));
}

export function toApplicationSet(manifest: Manifest): ApplicationSet {
  const credentials = addressTextOf(manifest.spec).match(/https?:\/\/[^\s"'\\/{}$]+@[^\s"'\\]*/g) ?? [];
  if (credentials.some(hasPassword))
    throw invalidInput("a URL holds a password or token; move it to a Secret");
  return {
    apiVersion: manifest.apiVersion,
    kind: "ApplicationSet",
    metadata: keptMetadata(manifest),
    spec: toSetSpec(manifest.spec),
  };
}

/** The `missingkey` option. The last one listed wins. Without `goTemplate`, options are ignored. */
export function missingKeyOf({ goTemplate, goTemplateOptions }: SetSpec): MissingKey {
  let missingKey: MissingKey = "default";
  for (const [index, option] of (goTemplate ? (goTemplateOptions ?? []) : []).entries()) {
    const value = /^missingkey=(default|invalid|zero|error)$/.exec(option)?.[1];
    if (!value) {
      const known = "missingkey=default, invalid, zero or error";
      throw invalidInput(
        `spec.goTemplateOptions[${index}]: unrecognized option ${JSON.stringify(option)}; use ${known}`,
      );
    }
    missingKey = value === "zero" || value === "error" ? value : "default";
  }
  return missingKey;
}

const KINDS = ["Application", "ApplicationSet"];

/** Unknown kinds are skipped, so a misspelt Application or ApplicationSet would otherwise vanish without an error. */
export function refuseMisspeltKind({ apiVersion, kind }: Manifest): void {
  const letters = kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const meant = KINDS.find((known) => known !== kind && known.toLowerCase() === letters);
  if (meant && apiVersion.startsWith("argoproj.io/"))
    throw invalidInput(`the kind ${JSON.stringify(kind)} must be spelt ${meant}`);
}
