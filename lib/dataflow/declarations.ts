import * as z from "zod";
import { attempt, Failure, within } from "../base/failure.ts";
import { parsePath } from "../base/field-path.ts";
import { type Json, withoutNulls } from "../base/json.ts";
import { validate } from "../base/validate.ts";
import { annotation, type Manifest } from "../kube/manifest.ts";
import { readJson } from "../kube/yaml/documents.ts";
import { parseYaml } from "../kube/yaml/yaml.ts";
import { INPUTS_ANNOTATION, OUTPUTS_ANNOTATION } from "./input.ts";

// OAM's dataOutputs and dataInputs. Unknown fields are refused: a misspelt `conditions` would let a consumer start early.

const name = z.string().min(1).max(253);
const anyValue = z.custom<Json>();

const checkedBy = (parse: (text: string) => unknown) =>
  z.string().check(({ value, issues }) => {
    const parsed = attempt(() => parse(value));
    if (parsed instanceof Failure) issues.push({ code: "custom", message: parsed.message, input: value });
  });

export const fieldPathShape = checkedBy(parsePath);

/** Go's encoder writes an unset field as `""` or `{}`. */
const optionalPath = checkedBy((text) => text && parsePath(text)).optional();
const valueFrom = z.strictObject({ fieldPath: optionalPath }).optional();

const conditions = z
  .array(
    z.strictObject({
      op: z.enum(["eq", "notEq", "notEmpty"], {
        error: ({ input }) =>
          `unknown operator ${JSON.stringify(`${input ?? ""}`)}; use eq, notEq or notEmpty`,
      }),
      value: anyValue.optional(),
      valueFrom,
      fieldPath: optionalPath,
    }),
  )
  .default([]);

const store = z.strictObject({
  apiVersion: name,
  kind: name,
  name,
  operations: z
    .array(
      z.strictObject({
        type: z.literal("jsonPatch").optional(),
        op: z.enum(["add", "replace", "delete"]).default("add"),
        toFieldPath: fieldPathShape,
        toDataPath: optionalPath,
        value: checkedBy((text) => text && readJson(text, "not JSON")).optional(),
        valueFrom,
        conditions,
      }),
    )
    .default([]),
});

export const outputsShape = z.array(
  z.strictObject({ name, fieldPath: optionalPath, conditions, outputStore: store.optional() }),
);

export const inputsShape = z.array(
  z
    .strictObject({
      valueFrom: z.strictObject({ dataOutputName: name }).optional(),
      toFieldPaths: z.array(fieldPathShape).default([]),
      strategyMergeKeys: z.array(name).optional(),
      conditions,
      inputStore: store.optional(),
    })
    .refine(
      (input) => input.valueFrom || (input.inputStore && input.toFieldPaths.length === 0),
      "valueFrom.dataOutputName is missing",
    ),
);

export type DeclaredOutput = z.infer<typeof outputsShape>[number];
export type DeclaredInput = z.infer<typeof inputsShape>[number];
export type DeclaredStore = z.infer<typeof store>;
export type DeclaredCondition = z.infer<typeof conditions>[number];

export function hasDeclarations(manifest: Manifest): boolean {
  return [OUTPUTS_ANNOTATION, INPUTS_ANNOTATION].some((key) => annotation(manifest, key) !== undefined);
}

export function readDeclarations(manifest: Manifest): { outputs: DeclaredOutput[]; inputs: DeclaredInput[] } {
  function read<T>(key: string, shape: z.ZodType<T[]>): T[] {
    const text = annotation(manifest, key)?.trim();
    if (!text) return [];
    // Tabs may indent JSON, but not YAML.
    const json = attempt(() => readJson(text, key));
    const value = json instanceof Failure ? parseYaml(text, key) : json;
    return within(key, () => validate(shape, withoutNulls(value ?? [])));
  }
  return { outputs: read(OUTPUTS_ANNOTATION, outputsShape), inputs: read(INPUTS_ANNOTATION, inputsShape) };
}
