import { createHash } from "node:crypto";
import { invalidInput } from "../../base/failure.ts";
import { reserveBytes, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed, forgiving } from "../runtime/signature.ts";
import { toJson } from "../runtime/to-json.ts";
import { fromBytes, toBytes, wellFormed } from "../runtime/utf8.ts";
import { deepCopy, type Value } from "../runtime/values.ts";

type Alphabet = {
  readonly name: string;
  readonly digits: string;
  readonly bits: number;
  /** How many digits make a padded group, and how many of them a last group may have. */
  readonly group: number;
  readonly lastGroups: readonly number[];
};

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const BASE32: Alphabet = {
  name: "base32",
  digits: `${LETTERS}234567`,
  bits: 5,
  group: 8,
  lastGroups: [2, 4, 5, 7],
};
const BASE64: Alphabet = {
  name: "base64",
  digits: `${LETTERS}${LETTERS.toLowerCase()}0123456789+/`,
  bits: 6,
  group: 4,
  lastGroups: [2, 3],
};

/** Regroups a stream of bits. Bits that are left over are dropped. */
function regroup(values: Iterable<number>, from: number, to: number): number[] {
  const groups: number[] = [];
  let buffer = 0;
  let held = 0;
  for (const value of values) {
    buffer = (buffer << from) | value;
    for (held += from; held >= to; held -= to) groups.push((buffer >> (held - to)) & ((1 << to) - 1));
  }
  return groups;
}

function encodeBase32(text: string, context: TemplateContext): string {
  const bytes = toBytes(text);
  spendSteps(context, bytes.length);
  const digits = regroup([...bytes, 0], 8, 5).slice(0, Math.ceil((bytes.length * 8) / 5));
  const encoded = digits.map((digit) => BASE32.digits[digit]).join("");
  return encoded.padEnd(Math.ceil(encoded.length / 8) * 8, "=");
}

/** The offset of the first fault in encoded text without line breaks, as Go reports it. */
function findFault(text: string, { digits, group, lastGroups }: Alphabet): number | undefined {
  let end = 0;
  while (end < text.length && digits.includes(text.charAt(end))) end++;
  const partial = end % group;
  if (end === text.length) return partial === 0 ? undefined : end - partial;
  if (text[end] !== "=" || !lastGroups.includes(partial)) return end;
  const padded = end - partial + group;
  if (text.length < padded) return text.length;
  if (text.slice(end, padded) !== "=".repeat(group - partial)) return end;
  return text.length > padded ? padded : undefined;
}

/** On invalid input, Sprig returns the error message as the result. */
function decoder(alphabet: Alphabet) {
  return fixed(["string"], (text, context) => {
    spendSteps(context, text.length >> 1);
    const encoded = text.replace(/[\r\n]/g, "");
    const fault = findFault(encoded, alphabet);
    if (fault !== undefined) return `illegal ${alphabet.name} data at input byte ${fault}`;
    const digits = Array.from(encoded.replaceAll("=", ""), (digit) => alphabet.digits.indexOf(digit));
    return fromBytes(Buffer.from(regroup(digits, alphabet.bits, 8)));
  });
}

function hasher(algorithm: string) {
  return fixed(["string"], (text, context) => {
    spendSteps(context, 10);
    return createHash(algorithm).update(toBytes(text)).digest("hex");
  });
}

function adler32(text: string): string {
  const modulus = 65521;
  let sum = 1;
  let sumOfSums = 0;
  for (const byte of toBytes(text)) {
    sum = (sum + byte) % modulus;
    sumOfSums = (sumOfSums + sum) % modulus;
  }
  return String(sumOfSums * 65536 + sum);
}

function readJson(text: string, context: TemplateContext): Value {
  spendSteps(context, text.length >> 1);
  reserveBytes(context, text.length);
  let parsed: Value;
  try {
    parsed = JSON.parse(wellFormed(text));
  } catch {
    // No `cause`: the SyntaxError quotes the text.
    throw invalidInput("the text is not valid JSON");
  }
  return deepCopy(parsed, context, (leaf) => {
    if (leaf === Infinity || leaf === -Infinity) throw invalidInput("a number in the JSON is too large");
    return typeof leaf === "string" ? leaf.replace(/[\ud800-\udfff]/gu, "\ufffd") : leaf;
  });
}

const mustFromJson = fixed(["string"], readJson);
const mustToJson = fixed(["any"], (value, context) => toJson(value, "plain", context));
const mustToPrettyJson = fixed(["any"], (value, context) => toJson(value, "pretty", context));
const mustToRawJson = fixed(["any"], (value, context) => toJson(value, "raw", context));

export const encodingFunctions: Functions = {
  b64enc: fixed(["string"], (text) => toBytes(text).toString("base64")),
  b64dec: decoder(BASE64),
  b32enc: fixed(["string"], encodeBase32),
  b32dec: decoder(BASE32),
  sha1sum: hasher("sha1"),
  sha256sum: hasher("sha256"),
  sha512sum: hasher("sha512"),
  adler32sum: fixed(["string"], adler32),
  mustFromJson,
  mustToJson,
  mustToPrettyJson,
  mustToRawJson,
  fromJson: forgiving(mustFromJson, null),
  toJson: forgiving(mustToJson, ""),
  toPrettyJson: forgiving(mustToPrettyJson, ""),
  toRawJson: mustToRawJson,
};
