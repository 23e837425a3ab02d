import type { Manifest } from "../kube/manifest.ts";
import { inDependencyOrder } from "./graph.ts";
import { type Consumer, type Input, objectKey, readsSource, referenceKey, referenceTo } from "./input.ts";
import { parsePath, pathsOverlap } from "./path.ts";

type Noted = Consumer & { readonly sensitive?: readonly (readonly string[])[] };

/** What a plan must not show of the cluster. Both sides count, since a live object still holds what the old one gave it. */
export type Secrecy = {
  /** Whether a secret value is, or will be, somewhere in the live object. */
  holdsSecret(object: Noted): boolean;
  readsSecret(input: Input): boolean;
};

export function secrecyAmong(old: readonly Noted[], next: readonly Noted[]): Secrecy {
  const derived = new Map<string, (readonly string[])[]>();
  for (const object of [...old, ...next]) {
    if (object.sensitive)
      derived.set(objectKey(object), [...(derived.get(objectKey(object)) ?? []), ...object.sensitive]);
  }
  const holders = new Set<string>();

  function readsSecret(input: Input): boolean {
    const source = referenceKey(input.from);
    if (input.secret || (readsSource(input) && holders.has(source))) return true;
    const read = [input.fieldPath, ...input.conditions.flatMap((each) => [each.fieldPath, each.valueFrom])];
    return (derived.get(source) ?? []).some((path) =>
      read.some((text) => text && pathsOverlap(path, parsePath(text))),
    );
  }
  for (const object of [...inDependencyOrder(old), ...inDependencyOrder(next)]) {
    if (object.inputs?.some((input) => input.toFieldPaths.length > 0 && readsSecret(input)))
      holders.add(objectKey(object));
  }
  return { holdsSecret: (object) => holders.has(objectKey(object)), readsSecret };
}

/** Marks the inputs that read a `sensitive` value, or an object that one flows into. */
export function withDerivedMarked<Each extends Consumer>(
  objects: readonly Each[],
  sensitiveIn: (manifest: Manifest) => string[][],
): Each[] {
  const noted = objects.map((object) => ({ ...object, sensitive: sensitiveIn(object.manifest) }));
  const { readsSecret } = secrecyAmong([], noted);
  function marked(input: Input, consumer: Manifest): Input {
    if (input.secret) return input;
    const onItself = {
      ...input,
      from: referenceTo(consumer),
      fieldPath: undefined,
      conditions: input.gates ?? [],
    };
    return readsSecret(input) || readsSecret(onItself) ? { ...input, derived: true } : input;
  }
  return objects.map((object) =>
    object.inputs
      ? { ...object, inputs: object.inputs.map((input) => marked(input, object.manifest)) }
      : object,
  );
}
