import { invalidInput } from "../base/failure.ts";
import { type JsonObject, own } from "../base/json.ts";
import { spendSteps, type TemplateContext } from "./runtime/context.ts";

/** Argo CD's tags without `goTemplate`. `{{key}}` is looked up in a flat row, and stays if the row has no such string. */
export function compileLegacyTemplate(text: string): (row: JsonObject, context: TemplateContext) => string {
  // Argo CD takes text for a template only if one of its lines holds a whole tag.
  if (!text.split("\n").some(hasWholeTag)) return () => text;

  const tags: { before: string; key: string; written: string }[] = [];
  let position = 0;
  for (let open = text.indexOf("{{"); open !== -1; open = text.indexOf("{{", position)) {
    const close = text.indexOf("}}", open + 2);
    if (close === -1) throw invalidInput(`the {{ at character ${open + 1} is not closed`);
    const written = text.slice(open, close + 2);
    tags.push({ before: text.slice(position, open), key: written.slice(2, -2).trim(), written });
    position = close + 2;
  }
  const tail = text.slice(position);

  return (row, context) => {
    const { budget } = context;
    spendSteps(context, tags.length);
    let result = "";
    for (const { before, key, written } of tags) {
      const value = key === "" ? undefined : own(row, key);
      result += before + (typeof value === "string" ? value : written);
      // Tags cannot loop, but many of them over a long value can still fill the memory.
      if (result.length > budget.bytes) throw invalidInput("the templates exceed their budget of output");
    }
    budget.bytes -= result.length;
    return result + tail;
  };
}

function hasWholeTag(line: string): boolean {
  const open = line.indexOf("{{");
  return open !== -1 && line.includes("}}", open + 2);
}
