import { randomBytes } from "node:crypto";
import { type DigestKey, digestKeyFrom } from "./digest.ts";

/** New each time, so a digest in one result says nothing about a secret. */
export function throwawayKey(): DigestKey {
  return digestKeyFrom(randomBytes(32).toString("hex"));
}
