import * as z from "zod";
import { isObject, type Json, type JsonObject, withoutNulls } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { fieldPathShape, inputsShape, outputsShape } from "../declarations.ts";

// What is read of OAM's objects.

const API_VERSION = "core.oam.dev/v1alpha2";
const KINDS = [
  "ApplicationConfiguration",
  "Component",
  "WorkloadDefinition",
  "TraitDefinition",
  "ScopeDefinition",
] as const;

export type OamKind = (typeof KINDS)[number];

/** Undefined for any other object, including the workloads, traits and scopes in OAM's own API group. */
export function oamKindOf({ apiVersion, kind }: Manifest): OamKind | undefined {
  return apiVersion === API_VERSION ? KINDS.find((each) => each === kind) : undefined;
}

/** Refuses unknown fields without naming them: after a mistake in YAML, a Secret's value can end up as a key. */
function closed<Fields extends z.ZodRawShape>(fields: Fields) {
  const message = `has a field other than ${Object.keys(fields).join(", ")}`;
  return z.strictObject(fields, {
    error: ({ code }) => (code === "unrecognized_keys" ? message : undefined),
  });
}

const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((list) => list ?? [], z.array(item));
const declared = <List extends z.ZodType>(list: List) =>
  z.preprocess((value: Json | undefined) => withoutNulls(value ?? []), list);

const name = z.string().min(1).max(253);
const embedded = z.custom<JsonObject>(isObject, "expected a Kubernetes object");
const data = { dataOutputs: declared(outputsShape), dataInputs: declared(inputsShape) };

export const configuredComponentShape = closed({
  componentName: z.string().nullish(),
  revisionName: z.string().nullish(),
  parameterValues: listOf(
    closed({ name, value: z.custom<Json>((value) => value !== undefined, "is missing") }),
  ),
  traits: listOf(closed({ trait: embedded, ...data })),
  scopes: listOf(closed({ scopeRef: z.object({ apiVersion: name, kind: name, name }) })),
  ...data,
});

/** The components are validated separately, so that an error can name its component. */
export const configurationShape = z.object({ spec: closed({ components: z.array(z.custom<Json>()) }) });

export const componentShape = z.object({
  spec: closed({
    workload: embedded,
    parameters: listOf(
      closed({
        name,
        fieldPaths: z.array(fieldPathShape),
        required: z.boolean().nullish(),
        description: z.string().nullish(),
      }),
    ),
  }),
});

const optionalPath = z.preprocess((text) => text || undefined, fieldPathShape.optional());

export const definitionShape = z.object({
  spec: z
    .object({
      revisionEnabled: z.boolean().nullish(),
      workloadRefPath: optionalPath,
      workloadRefsPath: optionalPath,
    })
    .nullish(),
});

export type ConfiguredComponent = z.infer<typeof configuredComponentShape>;
export type Data = Pick<ConfiguredComponent, "dataOutputs" | "dataInputs">;
export type Component = z.infer<typeof componentShape>["spec"];
export type Definition = NonNullable<z.infer<typeof definitionShape>["spec"]>;
