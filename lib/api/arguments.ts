import * as z from "zod";
import { invalidInput, within } from "../base/failure.ts";
import { exactInteger, isObject, type Json, setOwn } from "../base/json.ts";
import { validate } from "../base/validate.ts";
import { isCrd } from "../kube/catalog.ts";
import { type Manifest, type ManifestInFile, placeOf, toManifests } from "../kube/manifest.ts";
import { MAX_NESTING } from "../kube/yaml/parse-budget.ts";
import { NO_LINE } from "./input-error.ts";

// JavaScript callers have no compiler, so every argument is checked here.

/** An option that one of the readers below checks. */
export const anything = z.unknown().optional();
export const name = z.string().min(1, "must not be empty");

/** A misspelt option is refused, since `{ crd }` would otherwise give a wrong answer in silence. */
export function readOptions<Shape extends z.ZodRawShape>(options: unknown, shape: Shape) {
  return within("options", () => validate(z.strictObject(shape), options === undefined ? {} : options));
}

/** Each object is placed as `argument[index]`. A `List` gives its items. */
export function readObjects(objects: unknown, argument: string): ManifestInFile[] {
  if (!Array.isArray(objects)) {
    const hint = typeof objects === "string" ? "; parse() makes one of text" : "";
    throw invalidInput(`${argument}: expected an array of Kubernetes objects${hint}`);
  }
  return [...objects].flatMap((object, index) => {
    const file = `${argument}[${index}]`;
    return within(file, () => toManifests(toJson(object))).map((manifest) => ({
      manifest,
      file,
      line: NO_LINE,
    }));
  });
}

/** `read` gives the objects in a value. */
export function readObject(object: unknown, argument: string, read = toManifests): Manifest {
  return within(argument, () => {
    const found = read(toJson(object));
    const [only] = found;
    if (!only || found.length > 1) throw invalidInput(`expected one object, found ${found.length}`);
    return only;
  });
}

export function readCrds(crds: unknown = []): Manifest[] {
  return readObjects(crds, "crds").map((object) => {
    if (isCrd(object.manifest)) return object.manifest;
    throw invalidInput(`${placeOf(object)}: expected a CustomResourceDefinition of apiextensions.k8s.io/v1`);
  });
}

/**
 * A copy that is JSON throughout. As in `JSON.stringify`, undefined fields are left out and `toJSON` is used.
 * Unlike there, what would be lost in silence is refused. No key is named, since a Secret's may be its value.
 */
export function toJson(given: unknown, depth = 0): Json {
  if (depth > MAX_NESTING) throw invalidInput(`holds itself, or its nesting exceeds ${MAX_NESTING} levels`);
  const value = hasToJson(given) ? given.toJSON() : given;
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return exactInteger(value);
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, (item) => toJson(item, depth + 1));

  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (type !== "Object" || !isObject(value))
    throw invalidInput(
      `expected JSON, found ${typeof value === "number" || value === undefined ? value : `a ${type}`}`,
    );
  const copy: Record<string, Json> = {};
  for (const [key, field] of Object.entries(value))
    if (field !== undefined) setOwn(copy, key, toJson(field, depth + 1));
  return copy;
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return (
    typeof value === "object" && value !== null && "toJSON" in value && typeof value.toJSON === "function"
  );
}

/** A result may hold a schema's default, which later calls use too. So the caller gets a copy. */
export function detached<T>(result: T): T {
  return structuredClone(result);
}
