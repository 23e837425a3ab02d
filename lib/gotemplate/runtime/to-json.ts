import { invalidInput } from "../../base/failure.ts";
import { joinWithin, spendReading, spendVisit, type TemplateContext } from "./context.ts";
import { codeOf, hex } from "./utf8.ts";
import { GoObject, isDict, isList, isNil, sortedKeys, type Value } from "./values.ts";

export function jsonNumber(value: number): string {
  if (!Number.isFinite(value)) throw invalidInput("JSON cannot hold infinity or NaN");
  return Object.is(value, -0) ? "-0" : String(value);
}

function jsonString(text: string, escapesHtml: boolean): string {
  const valid = text.replace(/[\ud800-\udfff]/gu, "\udc80");
  return JSON.stringify(valid).replace(/\\(?:udc80|.)|[<>&\u2028\u2029]/g, (found) => {
    if (found.length > 1) return found === "\\udc80" ? "\\ufffd" : found;
    return escapesHtml || found > "~" ? `\\u${hex(codeOf(found), 4)}` : found;
  });
}

/** As Go's encoding/json writes a value. */
export function toJson(root: Value, style: "plain" | "pretty" | "raw", context: TemplateContext): string {
  function write(value: Value, depth: number): string {
    spendVisit(context, depth);
    if (isNil(value)) return "null";
    if (typeof value === "number") return jsonNumber(value);
    if (typeof value === "string") {
      spendReading(context, value);
      return jsonString(value, style !== "raw");
    }
    if (value instanceof GoObject) return write(value.marshal(), depth);
    if (!isList(value) && !isDict(value)) return String(value);

    const outer = style === "pretty" ? `\n${"  ".repeat(depth)}` : "";
    const inner = outer && `${outer}  `;
    const items = isList(value)
      ? joinWithin(context, value, ",", (item) => inner + write(item, depth + 1))
      : joinWithin(context, sortedKeys(value, context), ",", (key) => {
          return `${inner}${write(key, depth)}:${outer && " "}${write(value[key] ?? null, depth + 1)}`;
        });
    const body = items && items + outer;
    return isList(value) ? `[${body}]` : `{${body}}`;
  }
  return write(root, 0);
}
