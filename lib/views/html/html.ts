import { visible } from "../plan/abbreviate.ts";

// No JSON from the store or a request can have a symbol for a key, so none can pass for markup.
const MARKUP = Symbol("markup");

export type Html = { readonly [MARKUP]: string };

/** `false`, `null` and `undefined` are nothing, so that `condition && html` can stand in a template. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/**
 * Escapes every value except another template's result, and spells out control and bidirectional characters. That
 * suffices between tags and in quoted attributes, also in SVG. An `href` must be an id in the page, or come from `web/addresses.ts`.
 */
export function html(markup: TemplateStringsArray, ...values: readonly Content[]): Html {
  return {
    [MARKUP]: markup.map((part, index) => part.replace(/\n\s+/g, "\n") + serialise(values[index])).join(""),
  };
}

export function serialise(content: Content): string {
  if (content === false || content === null || content === undefined) return "";
  if (typeof content !== "object")
    return visible(`${content}`).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
  return MARKUP in content ? content[MARKUP] : content.map(serialise).join("");
}

export function joined(items: readonly Content[], separator: Content): Content {
  return items.map((item, index) => [index > 0 && separator, item]);
}
