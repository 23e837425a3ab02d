import { locate, within } from "../base/failure.ts";
import { type FieldPath, formatPath } from "../base/field-path.ts";
import { isList, isObject, type Json, type JsonObject, setOwn } from "../base/json.ts";
import { compileGoTemplate } from "./go.ts";
import { compileLegacyTemplate } from "./legacy.ts";
import { MissingKeyFailure, spendBytes, type TemplateContext } from "./runtime/context.ts";

export type Render<T> = (row: JsonObject) => T;

/** One interface to Go templates and legacy tags. Each distinct text is parsed once, however many rows use it. */
export type Renderer = {
  text(template: string, path: FieldPath): Render<string>;
  /** Renders every string and map key on its own. Parts without a tag are shared between results. */
  value(template: Json, path: FieldPath): Render<Json>;
  /** Like `text`, but a Go template that needs a key which the row lacks is left as it is, for a later row. */
  textIfComplete(template: string, path: FieldPath): Render<string>;
};

const SHORT_RESULT = 1024;
const BYTES_PER_PARSED_CHARACTER = 8;
/** A list or map with a tag in it is copied for every row. */
const BYTES_PER_COPIED_ENTRY = 8;

type Compiled = (row: JsonObject, context: TemplateContext) => string;

export function hasTags(value: Json | undefined): boolean {
  if (typeof value === "string") return value.includes("{{");
  if (isList(value)) return value.some(hasTags);
  return isObject(value) && Object.entries(value).some(([key, child]) => hasTags(key) || hasTags(child));
}

export function createRenderer(goTemplate: boolean, context: TemplateContext): Renderer {
  const compiled = new Map<string, Compiled>();

  function bind(
    template: string,
    path: FieldPath,
    run: (parsed: Compiled, row: JsonObject) => string,
  ): Render<string> {
    if (!hasTags(template)) return () => template;
    const parsed =
      compiled.get(template) ??
      within(formatPath(path), () => (goTemplate ? compileGoTemplate : compileLegacyTemplate)(template));
    compiled.set(template, parsed);
    return (row) => {
      try {
        const result = run(parsed, row);
        // A patch or `elementsYaml` is parsed next, and the parsed data takes many times the text's memory.
        if (result.length > SHORT_RESULT)
          spendBytes(context, (result.length - SHORT_RESULT) * BYTES_PER_PARSED_CHARACTER);
        return result;
      } catch (error) {
        throw locate(formatPath(path), error);
      }
    };
  }

  const text: Renderer["text"] = (template, path) =>
    bind(template, path, (parsed, row) => parsed(row, context));

  function spendOnCopy(entries: number, path: FieldPath): void {
    try {
      spendBytes(context, entries * BYTES_PER_COPIED_ENTRY);
    } catch (error) {
      throw locate(formatPath(path) || "the generator", error);
    }
  }

  function value(template: Json, path: FieldPath): Render<Json> {
    if (typeof template === "string") return text(template, path);
    if (!hasTags(template)) return () => template;
    if (isList(template)) {
      const items = template.map((item, index) => value(item, [...path, index]));
      return (row) => {
        spendOnCopy(items.length, path);
        return items.map((item) => item(row));
      };
    }
    const fields = Object.entries(template as JsonObject).map(([name, child]) => ({
      key: text(name, [...path, name]),
      child: value(child, [...path, name]),
    }));
    return (row) => {
      spendOnCopy(fields.length, path);
      const result: Record<string, Json> = {};
      for (const { key, child } of fields) setOwn(result, key(row), child(row));
      return result;
    };
  }

  const strict: TemplateContext = { ...context, missingKey: "error" };
  const textIfComplete: Renderer["textIfComplete"] = (template, path) =>
    bind(template, path, (parsed, row) => {
      try {
        return parsed(row, strict);
      } catch (error) {
        if (error instanceof MissingKeyFailure) return template;
        throw error;
      }
    });

  return { text, value, textIfComplete };
}
