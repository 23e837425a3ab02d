import { invalidInput, within } from "../base/failure.ts";
import { type IndexPath, parsePath, pathsOverlap, readPath, writePath } from "../base/field-path.ts";
import { isList, isObject, type Json, own, stringifyJson, without } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";
import { readJson } from "../kube/yaml/documents.ts";
import type { Input, Operation } from "./input.ts";

/** No input may write these fields: Git alone says which object this is, and how it is applied. */
const RESERVED: readonly IndexPath[] = [
  ["apiVersion"],
  ["kind"],
  ["metadata", "name"],
  ["metadata", "generateName"],
  ["metadata", "namespace"],
];
const STEERING = /^(driftgate\.io|argocd\.argoproj\.io)\//;

function isReserved(path: IndexPath): boolean {
  if (RESERVED.some((reserved) => pathsOverlap(reserved, path))) return true;
  return pathsOverlap(["metadata", "annotations"], path) && (path.length < 3 || STEERING.test(`${path[2]}`));
}

/** Throws if no value could be written where the inputs say. */
export function checkTargets(manifest: Manifest, inputs: readonly Input[]): void {
  for (const target of inputs.flatMap(({ toFieldPaths }) => toFieldPaths)) {
    const path = parsePath(target);
    if (isReserved(path))
      throw invalidInput(
        `an input cannot write ${target}: that would change the object's identity, or how it is applied`,
      );
    within(`an input cannot write ${target}`, () => writePath(manifest, path, null));
  }
}

/** The manifest with an input's value at each of its paths. A Failure names the path, and never the value. */
export function fill(manifest: Manifest, input: Input, value: Json): Manifest {
  return input.toFieldPaths.reduce((filled, target) => {
    const path = parsePath(target);
    return within(`cannot write ${target}`, () =>
      writePath(filled, path, combined(readPath(filled, path), value, input)),
    );
  }, manifest);
}

function combined(present: Json | undefined, value: Json, { operation, mergeKeys = [] }: Input): Json {
  if (operation) return operation.toDataPath ? editedText(present, value, operation) : value;
  if (!isList(value)) return value;
  if (present !== undefined && !isList(present))
    throw invalidInput("the value is a list, and the field is not");
  const list = [...(present ?? [])];
  for (const item of value) {
    const index = list.findIndex((other) => mergeKeys.some((key) => agreeOn(key, item, other)));
    list[index === -1 ? list.length : index] = item;
  }
  return list;
}

function agreeOn(key: string, a: Json, b: Json): boolean {
  return isObject(a) && isObject(b) && typeof own(a, key) === "string" && own(a, key) === own(b, key);
}

/** One JSON Patch operation on the document that a field holds as text. */
function editedText(text: Json | undefined, value: Json, { op, toDataPath = "" }: Operation): string {
  const document = parseDocument(text);
  const path = indexed(document, parsePath(toDataPath));
  const above = path.slice(0, -1);
  const last = path.at(-1) ?? "";
  const parent = readPath(document, above);
  if (op !== "add" && readPath(document, path) === undefined)
    throw invalidInput(`it has no ${toDataPath} to ${op}`);
  if (op !== "replace" && isList(parent) && typeof last === "number") {
    if (last > parent.length) throw invalidInput(`the list has no place ${last}`);
    const list = op === "add" ? parent.toSpliced(last, 0, value) : parent.toSpliced(last, 1);
    return stringifyJson(writePath(document, above, list));
  }
  if (op === "delete" && isObject(parent))
    return stringifyJson(writePath(document, above, without(parent, [`${last}`])));
  return stringifyJson(writePath(document, path, value));
}

function parseDocument(text: Json | undefined): Json {
  try {
    if (typeof (text ?? "") === "string") return readJson(`${text || "{}"}`, "toDataPath");
  } catch {
    // The parser's message would quote the text.
  }
  throw invalidInput("toDataPath needs JSON text there");
}

/** As in a JSON pointer, `items.0` indexes a list, and `items.-` is its end. */
function indexed(document: Json, path: IndexPath): IndexPath {
  const steps: (string | number)[] = [];
  for (const step of path) {
    const parent = readPath(document, steps);
    if (!isList(parent)) steps.push(step);
    else steps.push(step === "-" ? parent.length : /^\d{1,3}$/.test(`${step}`) ? Number(step) : step);
  }
  return steps;
}
