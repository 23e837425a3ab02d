import { isList, isObject, type Json, mapValues } from "../../base/json.ts";

// An unknown is an integer far beyond int64, whose digits spell what it waits for. Parsers make floats of such
// integers, so no file can forge one. Normalisation passes it on, as it does any scalar of the wrong type.
// It does not survive being written as text: store what it waits for instead.
const PREFIX = "an unknown value, waiting for ";
const SMALLEST = 1n << BigInt(8 * (PREFIX.length - 1));

/** A value that is not known until each condition is met, such as `Database shop/orders is ready`. */
export function unknown(...waitsFor: readonly [string, ...string[]]): Json {
  return BigInt(`0x${Buffer.from(PREFIX + JSON.stringify(waitsFor)).toString("hex")}`);
}

export function isUnknown(value: Json | undefined): boolean {
  return typeof value === "bigint" && value > SMALLEST;
}

export function holdsUnknown(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return isUnknown(value);
  return (isList(value) ? value : Object.values(value)).some(holdsUnknown);
}

/** What the unknowns anywhere in a value wait for. */
export function awaitedBy(value: Json | undefined): string[] {
  if (typeof value === "bigint" && isUnknown(value))
    return JSON.parse(Buffer.from(value.toString(16), "hex").toString().slice(PREFIX.length));
  if (typeof value !== "object" || value === null) return [];
  return [...new Set((isList(value) ? value : Object.values(value)).flatMap(awaitedBy))];
}

/** With words in place of each unknown. */
export function describeUnknowns(value: Json): Json {
  if (isUnknown(value)) return `(known once ${awaitedBy(value).join(" and ")})`;
  if (isList(value)) return value.map(describeUnknowns);
  return isObject(value) ? mapValues(value, describeUnknowns) : value;
}

/** Whether it holds unknowns and nothing else. */
export function isWhollyUnknown(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return isUnknown(value);
  const parts = isList(value) ? value : Object.values(value);
  return parts.length > 0 && parts.every(isWhollyUnknown);
}
