import { remember } from "../base/concurrency.ts";
import { isList, type Json } from "../base/json.ts";
import { blockString, inlineString } from "../gotemplate/runtime/yaml-strings.ts";

const LONGEST_PLAIN_KEY = 1000;

/**
 * Values as a YAML stream, with keys in their own order. Unlike the templates' `toYaml` it need not sort,
 * fold or count as Go does, and it spells each distinct string once, which makes it several times faster.
 */
export function yamlStream(documents: readonly Json[]): string {
  // As a plain key, << would mean a merge.
  const spellings = new Map([["<<", '"<<"']]);
  const spell = (text: string) => remember(spellings, text, () => inlineString(text));

  /** `opening` goes before a collection's first line, and `indent` before each of its others. */
  function write(value: Json, opening: string, indent: string): string {
    if (typeof value === "string")
      return ` ${value.includes("\n") ? blockString(value, 0, indent || "  ") : spell(value)}\n`;
    if (typeof value !== "object" || value === null) return ` ${value}\n`;
    const inner = `${indent}  `;
    const belowKey = `\n${inner}`;
    let text = "";
    if (isList(value)) {
      for (const item of value) text += `${text ? indent : opening}-${write(item, " ", inner)}`;
      return text || " []\n";
    }
    for (const key of Object.keys(value)) {
      const spelt = spell(key);
      const name = spelt.length > LONGEST_PLAIN_KEY ? `? ${spelt}\n${indent}` : spelt;
      text += `${text ? indent : opening}${name}:${write(value[key] ?? null, belowKey, inner)}`;
    }
    return text || " {}\n";
  }
  return documents.map((document) => `---${write(document, "\n", "")}`).join("");
}
