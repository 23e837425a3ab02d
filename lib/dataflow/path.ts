import { invalidInput } from "../base/failure.ts";
import { formatPath } from "../base/field-path.ts";
import { isList, isObject, type Json, own } from "../base/json.ts";

/** Fields and list indices. */
export type DataPath = readonly (string | number)[];

// Writing pads a list up to its index, and recurses by step.
const MAX_INDEX = 1023;
const MAX_STEPS = 64;

/** OAM's syntax: `spec.containers[0].image`, `metadata.labels[example.com/tier]`. A key in brackets may be quoted. */
export function parsePath(text: string): DataPath {
  const refuse = (cause: string) => invalidInput(`${JSON.stringify(text)} is not a field path: ${cause}`);
  if (text === "") throw refuse("it is empty");
  const step = /(\.?)([^.[\]]+)|\[([^[\]]+)\]/y;
  const steps: (string | number)[] = [];
  while (step.lastIndex < text.length) {
    const position = step.lastIndex;
    const [, dot, field, bracketed] = step.exec(text) ?? [];
    if (bracketed !== undefined) steps.push(bracketedStep(bracketed));
    else if (field !== undefined && (dot === ".") === position > 0) steps.push(field);
    else throw refuse(`unexpected ${JSON.stringify(text[position])} at character ${position + 1}`);
  }
  if (steps.length > MAX_STEPS) throw refuse(`it has more than ${MAX_STEPS} steps`);
  if (steps.some((each) => typeof each === "number" && each > MAX_INDEX))
    throw refuse(`an index is above ${MAX_INDEX}`);
  return steps;
}

function bracketedStep(text: string): string | number {
  return /^\d+$/.test(text) ? Number(text) : (/^(["'])(.*)\1$/s.exec(text)?.[2] ?? text);
}

/** Undefined if nothing is there yet, and null is nothing. A step into another type throws. */
export function readPath(root: Json, path: DataPath): Json | undefined {
  let value: Json | undefined = root;
  for (const [depth, step] of path.entries()) {
    if (value === undefined || value === null) return undefined;
    if (typeof step === "number" && isList(value)) value = value[step];
    else if (typeof step === "string" && isObject(value)) value = own(value, step);
    else throw wrongType(path, depth);
  }
  return value ?? undefined;
}

/** A copy with `value` at `path`. Parents are made, and lists padded with null. A step into another type throws. */
export function writePath<Root extends Json>(root: Root, path: DataPath, value: Json): Root {
  function write(parent: Json | undefined, depth: number): Json {
    const step = path[depth];
    if (step === undefined) return value;
    if (typeof step === "string") {
      const map = parent ?? {};
      if (!isObject(map)) throw wrongType(path, depth);
      return { ...map, [step]: write(own(map, step), depth + 1) };
    }
    const list = parent ?? [];
    if (!isList(list)) throw wrongType(path, depth);
    return Array.from({ length: Math.max(list.length, step + 1) }, (_, index) =>
      index === step ? write(list[index], depth + 1) : (list[index] ?? null),
    );
  }
  return write(root, 0) as Root;
}

function wrongType(path: DataPath, depth: number) {
  const wanted = typeof path[depth] === "number" ? "list" : "map";
  return invalidInput(`${formatPath(path.slice(0, depth)) || "the top level"} is not a ${wanted}`);
}

/** Whether one lies at or below the other. */
export function pathsOverlap(a: DataPath, b: DataPath): boolean {
  return a.every((step, index) => index >= b.length || `${step}` === `${b[index]}`);
}
