import * as z from "zod";
import { invalidInput } from "../../../base/failure.ts";
import { formatPath } from "../../../base/field-path.ts";
import { isList, isObject, type Json, type JsonObject } from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import { readFirstDocument } from "../../../kube/yaml/documents.ts";
import { withFloats } from "./flatten.ts";
import type { Generator, Row } from "./generator.ts";

const listShape = z.object({
  elements: z
    .array(z.custom<JsonObject | null>((value) => value === null || isObject(value), "expected a map"))
    .nullish(),
  elementsYaml: z.string().nullish(),
});

export const listGenerator: Generator = {
  requeueSeconds: 0,
  check: (spec) => void validate(listShape, spec),
  generate: async (spec, { goTemplate }) => listRows(spec, goTemplate),
};

export function listRows(spec: JsonObject, goTemplate: boolean): Row[] {
  const { elements, elementsYaml } = validate(listShape, spec);
  const rows = (elements ?? []).map((element, index) =>
    goTemplate ? (withFloats(element ?? {}) as Row) : legacyRow(element ?? {}, index),
  );
  if (!elementsYaml) return rows;

  const more = readFirstDocument(elementsYaml, "elementsYaml") ?? [];
  if (isList(more) && more.every((item) => item === null || isObject(item)))
    return rows.concat(more.map((item) => withFloats(item ?? {}) as Row));
  throw invalidInput("elementsYaml: expected a list of maps");
}

/** Without `goTemplate` an element holds only strings, and a map of them under `values`. */
function legacyRow(element: JsonObject, index: number): Row {
  const text = (value: Json, ...path: string[]) => {
    if (typeof value === "string") return [path.join("."), value];
    throw invalidInput(
      `${formatPath(["elements", index, ...path])}: must be a string; quote it, or set goTemplate: true`,
    );
  };
  return Object.fromEntries(
    Object.entries(element).flatMap(([key, value]) => {
      if (key !== "values") return [text(value, key)];
      if (isObject(value)) return Object.entries(value).map(([name, item]) => text(item, key, name));
      throw invalidInput(`elements[${index}].values: must be a map of strings`);
    }),
  );
}
