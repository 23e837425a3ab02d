import { excerpt } from "../apply/fields/leaf.ts";
import { attempt, Failure } from "../base/failure.ts";
import { parsePath, readPath } from "../base/field-path.ts";
import { at, equal, isList, isObject, type Json, type JsonObject, stringifyJson } from "../base/json.ts";
import { type Condition, type Input, isHidden } from "./input.ts";

/**
 * Why an input is not met. `waiting`: the source is not ready. `unreadable`: nothing is known of the source. `invalid`:
 * waiting will not help, so somebody must change something.
 */
export type Obstacle = { readonly state: "waiting" | "unreadable" | "invalid"; readonly reason: string };

export const waiting = (reason: string): Obstacle => ({ state: "waiting", reason });

/** The value that a live source gives an input, or why it is not ready. Null if the input only waits for the source. */
export function readOutput(source: JsonObject, input: Input): { value: Json } | Obstacle {
  const { fieldPath, conditions, operation } = input;
  return orObstacle(() => {
    const stale = whyStale(source);
    if (stale) return waiting(stale);
    const value = fieldPath === undefined ? (operation?.value ?? null) : readField(source, fieldPath);
    const reasons = [
      ...(value === undefined ? [notFound(fieldPath)] : []),
      ...(value === "" && fieldPath && conditions.length === 0 ? [`${fieldPath} is empty`] : []),
      ...conditions.flatMap((condition) => whyFalse(condition, source, isHidden(input)) ?? []),
    ];
    return reasons.length > 0 ? waiting([...new Set(reasons)].join("; ")) : { value: value ?? null };
  });
}

/** Why a consumer that exists may not be updated now. */
export function readGates(consumer: JsonObject, gates: readonly Condition[], secret: boolean) {
  return orObstacle(() => {
    const reasons = gates.flatMap((gate) => whyFalse(gate, consumer, secret) ?? []);
    return reasons.length > 0 ? waiting(`the object's own ${reasons.join("; ")}`) : undefined;
  });
}

export function orObstacle<T>(work: () => T): T | Obstacle {
  const result = attempt(work);
  return result instanceof Failure ? { state: "invalid", reason: result.message } : result;
}

export const STALENESS_PATHS = [
  "metadata.generation",
  "metadata.deletionTimestamp",
  "status.observedGeneration",
];

/** A status describes only the generation that its controller last saw. */
function whyStale(source: JsonObject): string | undefined {
  if (at(source, "metadata", "deletionTimestamp")) return "the object is being deleted";
  const generation = Number(at(source, "metadata", "generation"));
  const observed = Number(at(source, "status", "observedGeneration") ?? generation);
  return observed < generation
    ? `status.observedGeneration is ${observed}, and the object is at generation ${generation}`
    : undefined;
}

/** No live Secret has `stringData`, so that spelling reads its `data` decoded. */
function readField(object: JsonObject, fieldPath: string): Json | undefined {
  const path = parsePath(fieldPath);
  if (object.kind !== "Secret" || path[0] !== "stringData" || path.length !== 2)
    return readPath(object, path);
  const encoded = readPath(object, ["data", ...path.slice(1)]);
  return typeof encoded === "string" ? Buffer.from(encoded, "base64").toString() : undefined;
}

const notFound = (fieldPath = "") => `${fieldPath} not found in object`;

function whyFalse({ op, fieldPath, value, valueFrom }: Condition, object: JsonObject, secret = false) {
  const actual = readField(object, fieldPath);
  if (actual === undefined) return notFound(fieldPath);
  if (op === "notEmpty") return isEmpty(actual) ? `${fieldPath} is empty` : undefined;
  const expected = valueFrom ? readField(object, valueFrom) : (value ?? "");
  if (expected === undefined) return notFound(valueFrom);
  if (isAlike(actual, expected) === (op === "eq")) return undefined;
  if (secret) return `${fieldPath} does not meet its ${op} condition`;
  const show = (shown: Json) => excerpt(stringifyJson(shown));
  const wanted = `${op === "eq" ? "" : "anything but "}${show(expected)}${valueFrom ? ` (${valueFrom})` : ""}`;
  return `${fieldPath} is ${show(actual)}, expected ${wanted}`;
}

function isEmpty(value: Json): boolean {
  return value === "" || ((isList(value) || isObject(value)) && Object.keys(value).length === 0);
}

/** OAM's schema makes every expected value text, so `"3"` equals 3, and `"true"` true. */
function isAlike(a: Json, b: Json): boolean {
  return typeof a === "object" || typeof b === "object" ? equal(a, b) : `${a}` === `${b}`;
}
