import { joinWithin, reserveBytes, spendReading, spendVisit, type TemplateContext } from "./context.ts";
import { formatFloat } from "./floats.ts";
import { jsonNumber } from "./to-json.ts";
import { byteLength, wellFormed } from "./utf8.ts";
import { GoObject, isDict, isList, isNil, keysOf, sortTexts, type Value } from "./values.ts";
import { blockString, inlineString } from "./yaml-strings.ts";

const MAX_SIMPLE_KEY_BYTES = 128;

/** Go's YAML order of keys: runs of digits compare as numbers, and letters come after all else. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (at === a.length || at === b.length) return a.length - b.length;
  const left = a.slice(at);
  const right = b.slice(at);
  const byCharacter = left < right ? -1 : 1;
  const letters = [left, right].map((text) => Number(/^\p{L}/u.test(text)));
  if (letters[0] || letters[1]) return (letters[0] ?? 0) - (letters[1] ?? 0) || byCharacter;

  let shared = at;
  while (/\d/.test(a.charAt(shared - 1))) shared--;
  const [x = "", y = ""] = [a, b].map((text) => /^\d*/.exec(text.slice(shared))?.[0]);
  return Number(x) - Number(y) || x.length - y.length || byCharacter;
}

/** The value passes through JSON first, where a whole float becomes an integer. */
function yamlNumber(value: number): string {
  const json = jsonNumber(value);
  return Number.isInteger(value) && value > -(2 ** 63) && value < 2 ** 64
    ? String(BigInt(json))
    : formatFloat(value);
}

/** As sigs.k8s.io/yaml writes a value, without the last newline. */
export function toYaml(root: Value, context: TemplateContext): string {
  /** Writes what follows `lead`, which is a `key:` or a `-` at `indent`, or nothing at the root. */
  function write(value: Value, lead: string, indent: string, depth: number): string {
    spendVisit(context, depth);
    if (value instanceof GoObject) return write(value.marshal(), lead, indent, depth);
    const opening = lead && `${lead} `;
    const inner = `${indent}  `;
    if (typeof value === "string") {
      spendReading(context, value);
      reserveBytes(context, value.length + (value.split(/[\n ]/).length - 1) * indent.length);
      return opening + blockString(wellFormed(value), indent.length + opening.length, inner);
    }
    if (isNil(value)) return `${opening}null`;
    if (typeof value === "number") return opening + yamlNumber(value);
    if (!isList(value) && !isDict(value)) return opening + String(value);

    // Below a key a collection starts on a new line, and a list is not indented.
    const belowKey = lead.length > 1;
    const own = lead === "" || (belowKey && isList(value)) ? indent : inner;
    const separator = `\n${own}`;
    const items = isList(value)
      ? joinWithin(context, value, separator, (item) => write(item, "-", own, depth + 1))
      : joinWithin(context, sortTexts(keysOf(value, context), context, compareKeys), separator, (key) =>
          entry(key, value[key] ?? null, own, depth + 1),
        );
    if (items === "") return opening + (isList(value) ? "[]" : "{}");
    return (belowKey ? lead + separator : opening) + items;
  }

  function entry(key: string, value: Value, indent: string, depth: number): string {
    spendReading(context, key);
    if (byteLength(key) <= MAX_SIMPLE_KEY_BYTES && !/[\n\r\x85\u2028\u2029]/.test(key)) {
      return write(value, `${inlineString(wellFormed(key))}:`, indent, depth);
    }
    return `${write(key, "?", indent, depth)}\n${indent}${write(value, ":", indent, depth)}`;
  }
  return write(root, "", "", 0);
}
