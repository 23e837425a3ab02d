import { joinWithin, reserveBytes, spendSteps, spendVisit, type TemplateContext } from "./context.ts";
import { Complex, formatMagnitude, isNegative } from "./floats.ts";
import { isCodePoint, isPrintable, quote } from "./literals.ts";
import { hex, isAscii, toBytes } from "./utf8.ts";
import { GoObject, isList, isNil, sortedKeys, TypedInteger, typeName, type Value } from "./values.ts";

/** One `%...` of a format. `flags` holds any of `#0+-` and space. */
type Directive = {
  readonly verb: string;
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
};

const RADIX: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };
const FLOAT_DIGITS_STEPS = 20;

function padsWithZeros({ flags }: Directive): boolean {
  return flags.includes("0") && !flags.includes("-");
}

function pad(text: string, directive: Directive, filler = padsWithZeros(directive) ? "0" : " "): string {
  if (directive.width === 0) return text;
  const missing = directive.width - (isAscii(text) ? text.length : [...text].length);
  const padding = filler.repeat(Math.max(missing, 0));
  return directive.flags.includes("-") ? text + padding : padding + text;
}

function signOf(negative: boolean, { flags, verb }: Directive): string {
  // With `%v`, a plus asks for field names and not for a sign.
  return negative ? "-" : flags.includes("+") && verb !== "v" ? "+" : flags.includes(" ") ? " " : "";
}

function truncate(text: string, { precision }: Directive): string {
  return precision === undefined ? text : [...text.slice(0, 2 * precision)].slice(0, precision).join("");
}

function formatString(text: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const alternate = flags.includes("#");
  if (verb === "x" || verb === "X") {
    const prefix = alternate ? "0x" : "";
    const digits = toBytes(text).subarray(0, precision).toString("hex");
    const spaced = flags.includes(" ") ? digits.replace(/(..)(?!$)/g, `$1 ${prefix}`) : digits;
    const whole = digits && prefix + spaced;
    return pad(verb === "X" ? whole.toUpperCase() : whole, directive);
  }
  const cut = truncate(text, directive);
  if (verb === "s" || (verb === "v" && !alternate)) return pad(cut, directive);
  if (verb === "v") return pad(quote(cut), directive);
  if (verb !== "q") return undefined;
  const raw = alternate && !/[^\t -~\x80-\u{10ffff}]|[`\ufeff\ud800-\udfff]/u.test(cut);
  return pad(raw ? `\`${cut}\`` : quote(cut, '"', flags.includes("+")), directive);
}

function formatCharacter(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision = 0 } = directive;
  const valid = isCodePoint(Number(value));
  const character = valid ? String.fromCodePoint(Number(value)) : "\ufffd";
  if (verb === "c") return pad(character, directive);
  if (verb === "q") return pad(quote(character, "'", flags.includes("+")), directive);
  if (verb !== "U") return undefined;
  const digits = BigInt.asUintN(64, value).toString(16).toUpperCase().padStart(Math.max(precision, 4), "0");
  const shown = flags.includes("#") && valid && isPrintable(character) ? ` '${character}'` : "";
  return pad(`U+${digits}${shown}`, directive, " ");
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, width, precision } = directive;
  const radix = RADIX[verb];
  if (radix === undefined) return formatCharacter(value, directive);
  if (precision === 0 && value === 0n) return pad("", directive, " ");
  const sign = signOf(value < 0n, directive);
  const least = precision ?? (padsWithZeros(directive) ? width - sign.length : 0);
  let digits = (value < 0n ? -value : value).toString(radix).padStart(least, "0");
  if (flags.includes("#")) {
    if (radix === 8) digits = digits.replace(/^0?/, "0");
    else if (radix !== 10) digits = (radix === 2 ? "0b" : "0x") + digits;
  }
  if (verb === "O") digits = `0o${digits}`;
  return pad(sign + (verb === "X" ? digits.toUpperCase() : digits), directive, " ");
}

/** The `#` flag: always a point, and for `%g` and `%x` the trailing zeros too. */
function withPoint(text: string, { verb, precision = 6 }: Directive): string {
  const split = text.search(text.startsWith("0x") ? /p|$/ : /e|$/);
  const mantissa = text.slice(0, split);
  const significant = mantissa === "0" ? 1 : mantissa.replace(".", "").replace(/^0+/, "").length;
  const zeros = "gGx".includes(verb) ? "0".repeat(Math.max(precision - significant, 0)) : "";
  return mantissa + (mantissa.includes(".") ? "" : ".") + zeros + text.slice(split);
}

function formatNumber(value: number, directive: Directive): string | undefined {
  const { verb, flags, width } = directive;
  if (!"vbeEfFgGxX".includes(verb)) return undefined;
  const sign = signOf(isNegative(value), directive);
  if (!Number.isFinite(value)) {
    return pad(Number.isNaN(value) ? `${sign}NaN` : `${sign || "+"}Inf`, directive, " ");
  }
  const style = verb === "v" ? "g" : verb.toLowerCase();
  const precision = directive.precision ?? (style === "e" || style === "f" ? 6 : undefined);
  let text = formatMagnitude(Math.abs(value), style, precision);
  if (flags.includes("#") && verb !== "v" && verb !== "b") text = withPoint(text, directive);
  if (verb < "a") text = text.toUpperCase();
  return pad(sign + (padsWithZeros(directive) ? text.padStart(width - sign.length, "0") : text), directive);
}

function formatObject(value: GoObject, directive: Directive): string | undefined {
  const { verb, flags } = directive;
  if (value instanceof Complex) {
    const real = formatNumber(value.real, directive);
    const signed =
      verb === "v"
        ? { ...directive, verb: "g", flags: `${flags.replaceAll("#", "")}+` }
        : { ...directive, flags: `${flags}+` };
    return real && `(${real}${formatNumber(value.imaginary, signed)}i)`;
  }
  if (!(value instanceof TypedInteger)) return formatString(value.toString(), directive);
  const goSyntax = verb === "v" && flags.includes("#");
  if (goSyntax && value.kind.startsWith("u")) return pad(`0x${hex(Number(value.value), 1)}`, directive);
  const named =
    value.type !== value.kind && !goSyntax ? formatString(value.toString(), directive) : undefined;
  return named ?? formatInteger(value.value, directive);
}

/** Formats one argument. A list or map passes the verb on to all that it holds. */
export function applyVerb(value: Value, directive: Directive, context: TemplateContext, depth = 0): string {
  const { verb, flags } = directive;
  spendVisit(context, depth);
  reserveBytes(context, directive.width + (directive.precision ?? 0));
  const goSyntax = verb === "v" && flags.includes("#");
  if (verb === "T") return pad(truncate(typeName(value), value === null ? PLAIN : directive), directive);
  if (value === null) {
    if (depth > 0) return goSyntax ? "interface {}(nil)" : "<nil>";
    return verb === "v" ? pad("<nil>", directive) : `%!${verb}(<nil>)`;
  }

  let text: string | undefined;
  if (typeof value === "string") text = formatString(value, directive);
  else if (typeof value === "bigint") text = formatInteger(value, directive);
  else if (typeof value === "boolean") text = "tv".includes(verb) ? pad(String(value), directive) : undefined;
  else if (value instanceof GoObject) text = formatObject(value, directive);
  else if (typeof value === "number") {
    spendSteps(context, FLOAT_DIGITS_STEPS);
    text = formatNumber(value, directive);
  } else {
    const inner = (item: Value = null) => applyVerb(item, directive, context, depth + 1);
    const separator = goSyntax ? ", " : " ";
    const items = isList(value)
      ? joinWithin(context, value, separator, inner)
      : joinWithin(
          context,
          sortedKeys(value, context),
          separator,
          (key) => `${inner(key)}:${inner(value[key])}`,
        );
    if (goSyntax) return typeName(value) + (isNil(value) ? "(nil)" : `{${items}}`);
    return `${isList(value) ? "" : "map"}[${items}]`;
  }
  return text ?? `%!${verb}(${typeName(value)}=${misfit(value, directive, context)})`;
}

const PLAIN: Directive = { verb: "v", flags: "", width: 0, precision: undefined };

/** A value under a verb that does not suit it. The flags keep the meaning that they have outside `%v`. */
function misfit(value: Value, directive: Directive, context: TemplateContext): string {
  const isInteger = typeof value === "bigint" || value instanceof TypedInteger;
  const isFloat = typeof value === "number" || value instanceof Complex;
  const verb = isInteger ? "d" : isFloat ? "g" : typeof value === "boolean" ? "t" : "s";
  return applyVerb(value, { ...directive, verb }, context);
}
