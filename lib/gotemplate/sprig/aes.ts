import { createCipheriv, createDecipheriv } from "node:crypto";
import { invalidInput } from "../../base/failure.ts";
import { spendSteps } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";
import { fromBytes, toBytes } from "../runtime/utf8.ts";

const CIPHER = "aes-256-cbc";
const BLOCK_BYTES = 16;
const SETUP_STEPS = 50;

/** Sprig derives nothing: the key is the password, cut or filled with zeros. */
function keyOf(password: string): Buffer {
  return Buffer.concat([toBytes(password)], 32);
}

export const aesFunctions: Functions = {
  encryptAES: fixed(["string", "string"], (password, text, context) => {
    if (text === "") return "";
    spendSteps(context, SETUP_STEPS);
    const vector = context.randomBytes(BLOCK_BYTES);
    const cipher = createCipheriv(CIPHER, keyOf(password), vector);
    return Buffer.concat([vector, cipher.update(toBytes(text)), cipher.final()]).toString("base64");
  }),
  decryptAES: fixed(["string", "string"], (password, text, context) => {
    if (text === "") return "";
    spendSteps(context, SETUP_STEPS);
    const bytes = Buffer.from(text, "base64");
    const isBase64 = bytes.toString("base64") === text.replace(/[\r\n]/g, "");
    if (!isBase64 || bytes.length <= BLOCK_BYTES || bytes.length % BLOCK_BYTES !== 0) {
      throw invalidInput("the text is not a result of encryptAES");
    }
    const decipher = createDecipheriv(CIPHER, keyOf(password), bytes.subarray(0, BLOCK_BYTES));
    const padded = decipher.setAutoPadding(false).update(bytes.subarray(BLOCK_BYTES));
    const length = padded.length - (padded.at(-1) ?? 0);
    if (length < 0) throw invalidInput("the password is wrong");
    return fromBytes(padded.subarray(0, length));
  }),
};
