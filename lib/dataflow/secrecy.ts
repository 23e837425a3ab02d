import { type PointerPath, parsePath, pathsOverlap } from "../base/field-path.ts";
import { groupBy } from "../base/json.ts";
import { objectKey, referenceTo } from "../kube/identity.ts";
import type { Manifest } from "../kube/manifest.ts";
import { inDependencyOrder } from "./graph.ts";
import { type Consumer, type Input, readsSource } from "./input.ts";

type WithSensitive = Consumer & { readonly sensitive?: readonly PointerPath[] };

/** Which live values a plan must hide. Old manifests count too, since a live object still holds their values. */
export type Secrecy = {
  /** Whether a secret value is, or will be, somewhere in the live object. */
  holdsSecret(object: WithSensitive): boolean;
  readsSecret(input: Input): boolean;
};

/** By reference, because the gates of an unnamed consumer refer to that consumer by its `generateName`. */
const keyOf = ({ manifest }: Consumer) => objectKey(referenceTo(manifest));

export function secrecyAmong(old: readonly WithSensitive[], next: readonly WithSensitive[]): Secrecy {
  const versions = groupBy([...old, ...next], keyOf);
  const holders = new Set<string>();

  function readsSecret(input: Input): boolean {
    const source = objectKey(input.from);
    if (input.secret || (readsSource(input) && holders.has(source))) return true;
    const read = [input.fieldPath, ...input.conditions.flatMap((each) => [each.fieldPath, each.valueFrom])];
    const derived = (versions.get(source) ?? []).flatMap(({ sensitive = [] }) => sensitive);
    return derived.some((path) => read.some((text) => text && pathsOverlap(path, parsePath(text))));
  }
  for (const object of [...inDependencyOrder(old), ...inDependencyOrder(next)]) {
    if (object.inputs?.some((input) => input.toFieldPaths.length > 0 && readsSecret(input)))
      holders.add(keyOf(object));
  }
  return { holdsSecret: (object) => holders.has(keyOf(object)), readsSecret };
}

/** Marks the inputs that read a `sensitive` value, or an object that one flows into. */
export function withDerivedMarked<Each extends Consumer>(
  objects: readonly Each[],
  sensitiveIn: (manifest: Manifest) => PointerPath[],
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
