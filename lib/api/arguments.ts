import * as z from "zod";
import { invalidInput, within } from "../base/failure.ts";
import { validate } from "../base/validate.ts";
import { isCrd } from "../kube/catalog.ts";
import { type Manifest, type ManifestInFile, placeOf, toManifests } from "../kube/manifest.ts";
import { NO_LINE } from "./input-error.ts";
import { toJson } from "./plain.ts";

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
