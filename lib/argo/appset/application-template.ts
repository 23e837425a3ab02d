import * as z from "zod";
import { within } from "../../base/failure.ts";
import {
  at,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  objectAt,
  only,
  own,
  withoutNulls,
} from "../../base/json.ts";
import { textMap } from "../../base/text-map.ts";
import { validate } from "../../base/validate.ts";
import type { Render, Renderer } from "../../gotemplate/renderer.ts";
import { type Application, applicationSpecShape, sourcesOf } from "../application/application.ts";
import { RESOURCES_FINALIZER } from "../application/finalizers.ts";
import { helmOptions } from "../application/helm-options.ts";
import { holdsOnlyZeros } from "../application/source-type.ts";
import type { SetSpec } from "./application-set.ts";
import type { Node } from "./nodes.ts";
import { applyStrategicPatch, readPatch } from "./template-patch.ts";

const SPEC_FIELDS = [
  "source",
  "sources",
  "sourceHydrator",
  "destination",
  "project",
  "syncPolicy",
  "ignoreDifferences",
  "info",
  "revisionHistoryLimit",
];

const templateShape = z.object({
  metadata: z
    .object({
      name: z.string().optional(),
      labels: textMap.optional(),
      annotations: textMap.optional(),
      finalizers: z.array(z.string()).optional(),
    })
    .optional(),
  spec: applicationSpecShape.optional(),
});

/** A template, rendered or not: typed, without nulls or unknown fields, and maybe without a name. */
type Draft = {
  readonly metadata: NonNullable<z.infer<typeof templateShape>["metadata"]>;
  readonly spec: Application["spec"];
};

function toDraft(template: JsonObject): Draft {
  const { metadata = {} } = validate(templateShape, template);
  return { metadata, spec: only(objectAt(template, "spec"), SPEC_FIELDS) };
}

/** A generator's non-empty fields win over the set's. Lists and `valuesObject` are taken whole. */
function overlay(base: Json | undefined, top: Json, key = ""): Json {
  if (isObject(base) && isObject(top) && key !== "valuesObject") {
    return { ...base, ...mapValues(top, (child, name) => overlay(own(base, name), child, name)) };
  }
  const isEmpty = isList(top) ? top.length === 0 : !top;
  return isEmpty && base !== undefined ? base : top;
}

/** The template that a top-level generator's rows are rendered with. */
export function templateOf(spec: SetSpec, node: Node): Draft {
  const [shared, own] = [spec.template, at(node.spec, "template") ?? {}].map(withoutNulls) as [
    JsonObject,
    Json,
  ];
  const place = holdsOnlyZeros(own) ? "spec.template" : `spec.template with ${node.place}.template`;
  return within(place, () => toDraft(overlay(shared, own) as JsonObject));
}

/** Turns each row of a top-level generator into its Application. Rendering changes no type, so types are checked once. */
export function compileApplication(
  spec: SetSpec,
  namespace: string,
  node: Node,
  renderer: Renderer,
): Render<Application> {
  const template = templateOf(spec, node);
  const render = renderer.value(template as JsonObject, ["template"]) as Render<Draft>;
  const patch = spec.templatePatch ? compilePatch(spec.templatePatch, renderer) : undefined;
  const needsFinalizer =
    !template.metadata.finalizers?.length && !spec.syncPolicy?.preserveResourcesOnDeletion;
  const finalizers = [RESOURCES_FINALIZER];

  return (row) => {
    let draft = template;
    // Argo CD leaves the template alone for a row without keys.
    if (Object.keys(row).length > 0) {
      draft = render(row);
      if (needsFinalizer) draft = { metadata: { ...draft.metadata, finalizers }, spec: draft.spec };
    }
    const { metadata, spec: rendered } = patch ? patch(draft, row) : draft;
    return {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { name: "", namespace, ...metadata },
      spec: normalised(rendered, draft.spec.project),
    };
  };
}

function compilePatch(text: string, renderer: Renderer): (draft: Draft, row: JsonObject) => Draft {
  const render = renderer.text(text, ["templatePatch"]);
  // A patch usually renders in a few ways only, and reading YAML is the slow part.
  const patches = new Map<string, JsonObject>();
  return (draft, row) => {
    const rendered = render(row);
    return within("templatePatch", () => {
      const patch = patches.get(rendered) ?? readPatch(rendered);
      if (patches.size < 1000 && rendered.length < 4096) patches.set(rendered, patch);
      const patched = toDraft(applyStrategicPatch(draft as JsonObject, patch));
      for (const source of sourcesOf(patched.spec)) if (source.helm) helmOptions(source);
      return patched;
    });
  };
}

/** The spec as Argo CD writes it: with a project, which no patch can change, and without empty blocks. */
function normalised(spec: Application["spec"], project: string | null | undefined): Application["spec"] {
  const result: Record<string, Json> = { ...spec, project: project || "default" };
  if (spec.source) result.source = withoutBlankTools(spec.source as JsonObject);
  if (spec.sources) result.sources = spec.sources.map((source) => withoutBlankTools(source as JsonObject));
  // `automated: {}` is not blank: it turns automated sync on.
  if (spec.syncPolicy && !spec.syncPolicy.automated && holdsOnlyZeros(result.syncPolicy))
    delete result.syncPolicy;
  return result;
}

const TOOL_BLOCKS = ["helm", "kustomize", "directory"];

function withoutBlankTools(source: JsonObject): JsonObject {
  if (!source.helm && !source.kustomize && !source.directory) return source;
  return Object.fromEntries(
    Object.entries(source).filter(([key, block]) => !TOOL_BLOCKS.includes(key) || !holdsOnlyZeros(block)),
  );
}
