import { invalidInput } from "../../base/failure.ts";
import { reserveBytes, spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";

const DIGITS = "0123456789";
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const PRINTABLE = ` !"#$%&'()*+,-./:;<=>?@[\\]^_\`{|}~${DIGITS}${LETTERS}`;

/** The most that Web Crypto gives in one call. */
const MAX_DRAW = 65_536;

function draw(count: number, context: TemplateContext): Buffer {
  reserveBytes(context, count);
  spendSteps(context, 10 + (count >> 2));
  const bytes = Buffer.alloc(count);
  for (let at = 0; at < count; at += MAX_DRAW)
    bytes.set(context.randomBytes(Math.min(count - at, MAX_DRAW)), at);
  return bytes;
}

/** Gives `count` numbers below a bound. With 48 bits for each, the bias of the remainder is negligible. */
function dice(count: number, context: TemplateContext): (index: number, bound: number) => number {
  const bytes = draw(6 * count, context);
  return (index, bound) => bytes.readUIntBE(6 * index, 6) % bound;
}

function randomText(alphabet: string) {
  return fixed(["int"], (length, context) => {
    if (length <= 0) return "";
    const roll = dice(length, context);
    const codes = Buffer.alloc(length).map((_, index) => alphabet.charCodeAt(roll(index, alphabet.length)));
    return Buffer.from(codes).toString();
  });
}

function shuffle(text: string, context: TemplateContext): string {
  const roll = dice(text.length, context);
  const shuffled: string[] = [];
  for (const character of text) {
    const place = roll(shuffled.length, shuffled.length + 1);
    shuffled.push(shuffled[place] ?? character);
    shuffled[place] = character;
  }
  return shuffled.join("");
}

function uuid(context: TemplateContext): string {
  const bytes = draw(16, context);
  bytes.writeUInt8(0x40 | (bytes.readUInt8(6) & 0x0f), 6);
  bytes.writeUInt8(0x80 | (bytes.readUInt8(8) & 0x3f), 8);
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export const randomFunctions: Functions = {
  randAlphaNum: randomText(LETTERS + DIGITS),
  randAlpha: randomText(LETTERS),
  randNumeric: randomText(DIGITS),
  randAscii: randomText(PRINTABLE),
  randBytes: fixed(["int"], (count, context) => {
    if (count < 0) throw invalidInput("the count is negative");
    return draw(count, context).toString("base64");
  }),
  randInt: fixed(["exactInt", "exactInt"], (min, max, context) => {
    if (max <= min) throw invalidInput("the maximum must exceed the minimum");
    return min + (BigInt(`0x${draw(16, context).toString("hex")}`) % (max - min));
  }),
  shuffle: fixed(["string"], shuffle),
  uuidv4: fixed([], uuid),
};
