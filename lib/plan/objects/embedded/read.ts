// Decides whether a text is JSON or YAML. Much else parses as YAML, so a doubt leaves a text to be compared by line.

import { isList, isObject, type Json } from "../../../base/json.ts";
import { readWrittenJson, readWrittenYaml, type Token, type Written } from "../../../kube/yaml/written.ts";
import type { Embedded } from "../../model/resource.ts";

export type Side = Written & { readonly text: string; readonly value: Json };
export type EmbeddedSides = { readonly format: Embedded["format"]; readonly old: Side; readonly next: Side };

const MAX_LENGTH = 2_000_000;
const YAML_NAME = /(?:\.ya?ml|^values)$/i;
const OTHER_NAME =
  /\.(?:txt|md|rst|html?|ini|cfg|cnf|toml|properties|env|csv|sh|py|js|lua|sql|rego|cue|tpl|tmpl)$/i;

/** Both versions of the text in the field `name`, parsed. Undefined unless each is a map or a list. */
export function readEmbedded(name: string, oldText: string, newText: string): EmbeddedSides | undefined {
  if (Math.max(oldText.length, newText.length) > MAX_LENGTH) return undefined;
  const oldJson = readWrittenJson(oldText);
  const newJson = readWrittenJson(newText);
  const old = oldJson ?? readYaml(name, oldText);
  const next = old && (newJson ?? readYaml(name, newText));
  if (!old || !next) return undefined;
  // Several documents are compared as a list of them.
  const isStream = old.documents.length > 1 || next.documents.length > 1;
  const side = (text: string, written: Written): Side => ({
    ...written,
    text,
    value: isStream ? written.documents : (written.documents[0] ?? null),
  });
  const sides = { old: side(oldText, old), next: side(newText, next) };
  if (isList(sides.old.value) !== isList(sides.next.value)) return undefined;
  return { format: oldJson && newJson ? "json" : "yaml", ...sides };
}

function readYaml(name: string, text: string): Written | undefined {
  const isNamedYaml = YAML_NAME.test(name);
  if (!isNamedYaml && (OTHER_NAME.test(name) || !text.trim().includes("\n"))) return undefined;
  const written = readWrittenYaml(text);
  if (!written?.documents.length || !written.documents.every((each) => isObject(each) || isList(each)))
    return undefined;
  return isNamedYaml || looksLikeSettings(text, written.tokens) ? written : undefined;
}

/** False for `Note: mind the gap`, for a list of bullet points, and for `url = a: b`. */
function looksLikeSettings(text: string, tokens: readonly Token[]): boolean {
  const unquoted = tokens
    .map(({ start, end, isKey }) => ({ isKey, written: text.slice(start, end) }))
    .filter(({ written }) => !/^["'|>]/.test(written));
  const keys = unquoted.flatMap(({ isKey, written }) => (isKey ? written : []));
  const values = unquoted.flatMap(({ isKey, written }) => (isKey ? [] : written));
  return (
    keys.some((key) => !/^\p{Lu}[\p{Ll}-]*$/u.test(key)) &&
    !keys.some((key) => /[\s=]/.test(key)) &&
    !values.some((value) => value.includes("\n")) &&
    values.filter((value) => /^(?:\p{L}+,? ){2}/u.test(value)).length < keys.length
  );
}
