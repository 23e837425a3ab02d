import { invalidInput } from "../../base/failure.ts";
import { readFirstDocument } from "../../kube/yaml/documents.ts";
import { spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed, variadic } from "../runtime/signature.ts";
import { toYaml } from "../runtime/to-yaml.ts";
import { deepCopy, isDict, isList, newDict, nilIfEmpty, type Value, wrongType } from "../runtime/values.ts";

function readYaml(text: string, context: TemplateContext): Value {
  spendSteps(context, text.length);
  const document = readFirstDocument(text, "YAML");
  return deepCopy(document, context, (leaf) => (typeof leaf === "bigint" ? Number(leaf) : leaf));
}

/** What Argo CD adds to Sprig. */
export const argoFunctions: Functions = {
  normalize: fixed(["string"], normalize),
  slugify: variadic([], "any", (args) => {
    const text = args.length === 0 ? "" : args.at(-1);
    const [max = 50n, smart = true] = args.slice(0, -1);
    if (typeof text !== "string") throw wrongType("string", text);
    if (typeof max !== "bigint") throw wrongType("int", max);
    if (typeof smart !== "boolean") throw wrongType("bool", smart);
    return slugify(text, Number(max), smart);
  }),
  toYaml: fixed(["any"], toYaml),
  fromYaml: fixed(["string"], (text, context) => {
    const value = readYaml(text, context) ?? newDict();
    if (!isDict(value)) throw invalidInput("the YAML is not a map");
    return value;
  }),
  fromYamlArray: fixed(["string"], (text, context) => {
    const value = readYaml(text, context) ?? nilIfEmpty([]);
    if (!isList(value)) throw invalidInput("the YAML is not a list");
    return value;
  }),
};

const MAX_NAME_LENGTH = 253;

/** Argo CD's `normalize`: the nearest DNS subdomain name. */
export function normalize(text: string): string {
  // Go lowers each character on its own, so the dotted capital I stays one character.
  const lower = text.replaceAll("\u0130", "i").toLowerCase();
  return lower
    .replace(/[^a-z0-9.-]/gu, "-")
    .slice(0, MAX_NAME_LENGTH)
    .replace(/^[.-]+|[.-]+$/g, "");
}

/** Argo CD's `slugify`. A smart cut keeps whole words where it can. A `max` of 0 or less means no limit. */
export function slugify(text: string, max = 50, smart = true): string {
  const dashed = normalize(text).replaceAll(".", "-");
  const cut = smart || max <= 0 ? dashed : dashed.slice(0, max);
  const slug = cut.replace(/-{2,}/g, "-").replace(/^-|-$/g, "");
  if (max <= 0 || slug.length <= max) return slug;
  const dash = slug.lastIndexOf("-", max);
  return slug.slice(0, dash < 0 ? max : dash);
}
