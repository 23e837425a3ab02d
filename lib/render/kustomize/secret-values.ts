import { unlessFailing } from "../../base/failure.ts";
import { isList, isObject, type Json, type JsonObject, textAt } from "../../base/json.ts";
import { readDocuments } from "../../kube/yaml/documents.ts";
import { isDataKey, LAST_APPLIED } from "../../secrets/secret.ts";
import type { ScratchCopy } from "./copy.ts";
import { foldCase } from "./fields.ts";

const HOLDS_YAML =
  /^(?:patch|patches|paths|jsonop|patchesstrategicmerge|generators|transformers|validators)$/;
const PUBLIC_IN_SECRET = ["apiVersion", "kind", "metadata", "type", "immutable"];

/** Every text in the build's files that may be a Secret's value. When in doubt, a text is included. */
export async function secretValues({ files, edits, data }: ScratchCopy): Promise<string[]> {
  const values = [...files].map(async ([path, { file }]) => {
    const bytes = Buffer.from(await (edits.get(path) ?? file).read());
    // Without its zero bytes, UTF-16 reads as ASCII does.
    const text = bytes.toString().replaceAll("\0", "");
    if (data.get(path) === "secret") return [text, bytes.toString("base64")];
    return data.get(path) === "secret-env" ? text.split(/\r?\n/).map(afterKey) : inYaml(text);
  });
  return (await Promise.all(values)).flat();
}

/** The value of `key=value`. Padded base64 without a key is kept whole, as is a value written in a key's place. */
function afterKey(pair: string): string {
  return pair.replace(/^\s*[\w.-]+=(?=[^=])/, "").replace(/^(["'])(.*)\1$/s, "$2");
}

function inYaml(text: string): string[] {
  const documents = unlessFailing(() => [...readDocuments(text, "")]);
  if (!documents) return inBrokenYaml(text);
  return documents.flatMap(({ value }) =>
    typeof value === "string" && /\s/.test(value) ? inBrokenYaml(value) : inValue(value, ""),
  );
}

function inBrokenYaml(text: string): string[] {
  if (!/secret|\bdata\b|stringData/i.test(text)) return [];
  return text
    .split("\n")
    .filter((line) => !/^[\s-]*(?:apiVersion|kind|op|path): [\w./]+\s*$/.test(line))
    .map((line) => line.replace(/^[\s-]*[\w.-]+:(?:\s+|$)/, "").trim());
}

function inValue(value: Json, key: string): string[] {
  if (typeof value === "string") return key === LAST_APPLIED || HOLDS_YAML.test(key) ? inYaml(value) : [];
  if (isList(value)) return value.flatMap((item) => inValue(item, key));
  if (!isObject(value) || value.kind === "ConfigMap") return [];
  return Object.entries(value).flatMap(([name, child]) => {
    if (foldCase(name) === "literals") {
      return key === "configmapgenerator" || value.kind === "ConfigMapGenerator"
        ? []
        : scalars(child).map(afterKey);
    }
    if (!holdsSecret(value, name)) return inValue(child, foldCase(name));
    // They are base64 under `data`, and a later message may show them decoded.
    const decoded = scalars(child).map((text) => Buffer.from(text, "base64").toString());
    return [...scalars(child), ...decoded.filter((text) => !text.includes("\ufffd"))];
  });
}

function holdsSecret(object: JsonObject, name: string): boolean {
  if (name === "value") return /^(?:\/?(?:data|stringData)\b|\/?$)/i.test(textAt(object, "path") ?? "none");
  if (/^(?:data|stringData)$/i.test(name)) return true;
  // A misspelt or wrongly indented field holds secrets too. A selector has a kind as well, but no metadata.
  return object.kind === "Secret" && "metadata" in object && !PUBLIC_IN_SECRET.includes(name);
}

function scalars(value: Json): string[] {
  if (isList(value)) return value.flatMap(scalars);
  if (!isObject(value)) return value === null ? [] : [String(value)];

  return Object.entries(value).flatMap(([key, child]) => [
    ...(isDataKey(key) ? [] : [key]),
    ...scalars(child),
  ]);
}
